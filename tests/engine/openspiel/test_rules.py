from collections import Counter

import pyspiel
import pytest

from copsarena.v1.openspiel_pb2 import OpenSpiel
from copsarena.v1.referee_pb2 import RefereeMessage
from engine import Chance
from engine.catalog import parse_board
from engine.chance import deal_from_seed
from engine.conformance import check
from engine.match import Match, play_randomly
from engine.messages import SeatMessages
from engine.openspiel.rules import draw_outcome

SAMPLES = [
    "tic_tac_toe",
    "pig:winscore=10",
    "goofspiel:num_cards=4",
    "goofspiel:num_cards=4,imp_info=true",
    "matrix_rps",
    "leduc_poker",
    "liars_dice",
    "tiny_bridge_4p",
]


def start(board, seed=0):
    return Match(parse_board(f"openspiel.{board}"), deal_from_seed(seed))


def all_moves(match):
    return [move for data, _ in match.state.log for move in OpenSpiel.Event.FromString(data).moves]


def played_in_openspiel(match):
    """The state that OpenSpiel reaches by itself from the moves of the match so far."""
    state = pyspiel.load_game(match.state.setup(0).game).new_initial_state()
    actions = [move.id for move in all_moves(match)]
    while actions:
        if state.is_simultaneous_node():
            state.apply_actions([actions.pop(0) for _ in range(state.num_players())])
        else:
            state.apply_action(actions.pop(0))
    return state


@pytest.mark.parametrize("board", SAMPLES)
def test_a_board_passes_the_conformance_kit(board):
    assert check(parse_board(f"openspiel.{board}"), matches=2) is None


@pytest.mark.parametrize("board", SAMPLES)
def test_views_options_and_scores_are_openspiels_own(board):
    match, chance = start(board), Chance(b"moves")
    while match.waiting:
        state, seat = played_in_openspiel(match), next(iter(match.waiting))
        view = match.state.view(seat)
        for field, method in {
            "observation": "observation_string",
            "observation_tensor": "observation_tensor",
            "information_state": "information_state_string",
            "information_state_tensor": "information_state_tensor",
        }.items():
            provided = getattr(state.get_game().get_type(), f"provides_{method}")
            expected = getattr(state, method)(seat) if provided else ()
            assert list(getattr(view, field)) == list(expected)
        options = list(map(OpenSpiel.Action.FromString, match.options(seat)))
        legal = [(id, state.action_to_string(seat, id)) for id in state.legal_actions(seat)]
        assert [(option.id, option.name) for option in options] == legal
        match.answer(seat, [chance.below("moves", len(options))])
    assert match.state.outcome.scores == played_in_openspiel(match).returns()


def test_what_a_seat_is_sent_in_poker_depends_on_its_own_card_alone():
    sent = {}
    for seed in range(40):
        match, message = start("kuhn_poker", seed), RefereeMessage()
        match.answer(0, [1])
        messages = SeatMessages(match, 1)
        messages.add_start(message, 0, with_schema=False)
        messages.add_decision(message, 0, 0)
        message.decisions[0].ClearField("seed")
        other_card, own_card = (move.id for move in all_moves(match)[:2])
        sent[own_card, other_card] = message.SerializeToString()
    assert len(sent) == 6
    assert len({(own, data) for (own, _), data in sent.items()}) == len(set(sent.values())) == 3


@pytest.mark.parametrize("board", ["phantom_ttt", "euchre", "goofspiel:num_cards=4,imp_info=true"])
def test_with_imperfect_information_a_seat_is_told_only_its_own_moves(board):
    match = play_randomly(start(board), Chance(b"moves"))
    for seat in range(match.board.seats):
        told = [
            move for data in match.events(seat) for move in OpenSpiel.Event.FromString(data).moves
        ]
        assert told == [move for move in all_moves(match) if move.seat == seat]


def test_a_seat_is_told_what_it_saw_before_a_move_that_it_was_not_asked_about():
    match = play_randomly(start("spades"), Chance(b"moves"))
    bid, *_, last_card = map(OpenSpiel.Event.FromString, match.events(0))
    assert not bid.HasField("view")
    assert last_card.view.observation


def test_declared_partners_share_a_rank_and_keep_their_own_returns():
    match = start("kuhn_poker:seats=3,sides=aba")
    for seat, bet in enumerate([1, 0, 0]):
        match.answer(seat, [bet])
    outcome = match.state.outcome
    assert (outcome.scores, outcome.ranks) == ([2, -1, -1], [1, 2, 1])
    assert outcome.sides == ("side A", "seat 1", "side A")


def test_chance_follows_the_games_probabilities():
    state, chance = pyspiel.load_game("2048").new_initial_state(), Chance(b"deal")
    likely = {action for action, probability in state.chance_outcomes() if probability > 0.01}
    drawn = Counter(draw_outcome(state, chance) for _ in range(3000))
    assert drawn.keys() == dict(state.chance_outcomes()).keys()
    assert sum(drawn[action] for action in likely) / 3000 == pytest.approx(0.9, abs=0.02)


def test_the_narrator_leaves_out_colour_codes():
    state = start("twixt").state
    assert "\x1b" in state.view(0).observation
    assert "\x1b" not in state.board.game.narrator.view(state.setup(0), state.view(0))
