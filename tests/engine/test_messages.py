import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from google.protobuf.descriptor_pool import DescriptorPool

from copsarena.v1.referee_pb2 import RefereeMessage
from engine import Board
from engine.catalog import find_game, game_ids
from engine.match import IllegalAnswer, Match
from engine.messages import SeatMessages
from tests.support.boxes import BOARD, Boxes


@pytest.fixture
def feeds():
    match = Match(BOARD, b"deal")
    return SeatMessages(match, 0), SeatMessages(match, 1)


def start(feed, with_schema=False):
    message = RefereeMessage()
    feed.add_start(message, 7, with_schema=with_schema)
    return message.started[0]


def decision(feed):
    message = RefereeMessage()
    feed.add_decision(message, 7, 1)
    return message.decisions[0]


def test_a_start_introduces_the_seat(feeds):
    sent = start(feeds[1])
    assert (sent.match, sent.board, sent.seat, sent.seats) == (7, "boxes", 1, 2)
    assert (sent.role, sent.types, sent.schema) == ("player", "tests.Boxes", b"")
    assert Boxes.Setup.FromString(sent.setup).turns == 4


@pytest.mark.parametrize("game", game_ids())
def test_the_schema_alone_defines_the_games_messages(game):
    board = Board(find_game(game), find_game(game).default_seats)
    sent, pool = start(SeatMessages(Match(board, b"deal"), 0), with_schema=True), DescriptorPool()
    for file in FileDescriptorSet.FromString(sent.schema).file:
        pool.Add(file)
    nested = pool.FindMessageTypeByName(sent.types).nested_types_by_name
    assert {"Setup", "View", "Event", "Action"} <= set(nested)


def test_a_plan_is_sent_with_its_picks_and_limits(feeds):
    assert (decision(feeds[0]).picks, decision(feeds[0]).limits) == (1, [])
    feeds[0].answer([0])
    assert (decision(feeds[1]).picks, decision(feeds[1]).limits) == (2, [2, 1, 1, 1])


def test_a_seat_is_sent_each_of_its_events_once_by_the_end(feeds):
    match, heard, last = feeds[0].match, [[], []], RefereeMessage()
    while match.waiting:
        (seat,) = match.waiting
        sent = decision(feeds[seat])
        heard[seat] += sent.events
        feeds[seat].answer([0] * sent.picks)
    for seat, feed in enumerate(feeds):
        feed.add_end(last, 7, match.state.outcome)
        assert [*heard[seat], *last.ended[seat].events] == match.events(seat)
        assert last.ended[seat].side == match.state.outcome.sides[seat]


def test_after_a_new_start_the_decision_has_every_event_and_the_same_seed(feeds):
    feeds[0].answer([0])
    first_seed = decision(feeds[1]).seed
    feeds[1].answer([0, 0])
    before = decision(feeds[1])
    start(feeds[1])
    after = decision(feeds[1])
    assert after.events == feeds[1].match.events(1) != before.events
    assert after.seed == before.seed != first_seed


def test_an_illegal_answer_gains_no_new_seed(feeds):
    seed = decision(feeds[0]).seed
    with pytest.raises(IllegalAnswer):
        feeds[0].answer([9])
    assert (decision(feeds[0]).seed, feeds[0].answered) == (seed, 0)
