"""The kit finds the mistakes that a game with open questions can make."""

import pytest
from google.protobuf.struct_pb2 import Struct, Value

from engine import Board, Chance, IllegalAction, Question, State
from engine.conformance import Violation, check
from engine.conformance.open_actions import _mutate
from engine.conformance.trajectory import record
from tests.support.auction import BOARD, GAME, AuctionState, variant


def test_a_correct_game_passes_and_is_played_with_unlisted_moves():
    check(GAME, matches=1)
    bids = {
        bid for seed in range(5) for step in record(BOARD, seed).steps for (bid,) in step.answers
    }
    assert bids > {0, 1}


def test_an_open_question_with_only_one_legal_answer_passes():
    def accept(self, seat, action):
        if action.bid:
            raise IllegalAction("only 0 is allowed")
        return 0

    game = variant(ask=lambda self: [Question(s, [0], open=True) for s in (0, 1)], accept=accept)
    check(game, matches=1)
    assert record(Board(game, 2), 0).outcome.scores == [0, 0]


def looks_up_the_bid(self, seat, action):
    return range(self.purses[seat] + 1)[action.bid]


def refuses_zero(self, seat, action):
    if action.bid == 0:
        raise IllegalAction("bid something")
    return AuctionState.accept(self, seat, action)


def gives_no_reason(self, seat, action):
    if not 0 <= action.bid <= self.purses[seat]:
        raise IllegalAction
    return action.bid


def names_the_other_purse(self, seat, action):
    if not 0 <= action.bid <= self.purses[seat]:
        raise IllegalAction(f"the purses are {self.purses}")
    return action.bid


def scores_a_point(self, seat, action):
    self.points[seat] += 1
    return AuctionState.accept(self, seat, action)


def plays_only_listed_bids(self, answers):
    AuctionState.play(self, [[(0, 1)[bid]] for (bid,) in answers])


MISTAKES = {
    "does not define accept": variant(accept=State.accept),
    r"accept\(\) raised IndexError.* for {bid: ": variant(accept=looks_up_the_bid),
    r"accept\(\) raised IllegalAction\(\)": variant(accept=gives_no_reason),
    "must equal the move 0. But .* refused: bid something": variant(accept=refuses_zero),
    "what it may know.\n.*open question.*the purses are": variant(accept=names_the_other_purse),
    r"accept\(\) or ask\(\) changed the state": variant(accept=scores_a_point),
    r"play\(.* raised IndexError": variant(play=plays_only_listed_bids),
    "must list at least one option": variant(ask=lambda self: [Question(0, [], open=True)]),
    "have one pick": variant(ask=lambda self: [Question(0, [0, 1], picks=2, open=True)]),
}


@pytest.mark.parametrize(("words", "game"), MISTAKES.items(), ids=range(len(MISTAKES)))
def test_a_mistake_is_named(words, game):
    with pytest.raises(Violation, match=words):
        check(game)


def test_mutations_reach_maps_lists_and_every_kind_of_value():
    chance, kinds = Chance(b"mutations"), set()
    for _ in range(300):
        message = Struct()
        try:
            _mutate(message, chance, 6)
        except ValueError:
            continue
        kinds |= {value.WhichOneof("kind") for value in message.fields.values()}
    assert kinds == set(Value.DESCRIPTOR.fields_by_name)
