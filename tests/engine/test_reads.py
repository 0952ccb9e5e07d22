import pytest

from copsarena.v1.openspiel_pb2 import OpenSpiel
from copsarena.v1.referee_pb2 import RefereeMessage
from engine.catalog import game_ids, parse_board
from engine.match import Match
from engine.messages import SeatMessages
from engine.reads import EVERYTHING, Reads


def sent_to(board, reads):
    """All that the seats are sent in a match whose answers follow from the decisions' seeds."""
    match, message = Match(parse_board(board), b"deal"), RefereeMessage()
    feeds = [SeatMessages(match, seat) for seat in range(match.board.seats)]
    for feed in feeds:
        feed.add_start(message, 1, with_schema=False, reads=reads)
    while match.waiting:
        feed = feeds[next(iter(match.waiting))]
        feed.add_decision(message, 1, 1)
        sent = message.decisions[-1]
        limits = sent.limits or [1] * len(sent.options)
        pool = [index for index, limit in enumerate(limits) for _ in range(limit)]
        feed.answer((2 * pool)[sent.seed % len(pool) :][: sent.picks])
    for feed in feeds:
        feed.add_end(message, 1, match.state.outcome)
    return message


@pytest.mark.parametrize("board", game_ids())
def test_a_bot_that_reads_nothing_plays_the_same_match_with_empty_parts(board):
    expected = sent_to(board, EVERYTHING)
    for decision in expected.decisions:
        decision.view, decision.options[:] = b"", [b""] * len(decision.options)
    for part in *expected.decisions, *expected.ended:
        part.ClearField("events")
    assert sent_to(board, Reads.parse([])) == expected


def test_naming_every_part_is_the_same_as_saying_nothing():
    assert Reads.parse(["view", "view.dice", "options", "events"]) == EVERYTHING


def test_an_unknown_part_is_refused_with_the_list_of_parts():
    with pytest.raises(ValueError, match=r"reads 'veiw', but the parts are view, view\.FIELD"):
        Reads.parse(["veiw"])


def test_only_the_fields_that_a_bot_reads_are_built_in_an_openspiel_game():
    expected = sent_to("openspiel.connect_four", EVERYTHING)
    for decision in expected.decisions:
        view = OpenSpiel.View(observation=OpenSpiel.View.FromString(decision.view).observation)
        ids = [OpenSpiel.Action.FromString(option).id for option in decision.options]
        decision.view = view.SerializeToString()
        decision.options[:] = [OpenSpiel.Action(id=id).SerializeToString() for id in ids]
    reads = Reads.parse(["view.observation", "options.id", "events"])
    assert sent_to("openspiel.connect_four", reads) == expected


def test_a_message_is_sent_whole_if_the_game_lacks_one_of_the_fields():
    reads = Reads.parse(["view.obsevation", "options.id", "options.nam", "events"])
    assert sent_to("openspiel.tic_tac_toe", reads) == sent_to("openspiel.tic_tac_toe", EVERYTHING)
