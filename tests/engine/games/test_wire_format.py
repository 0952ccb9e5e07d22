"""Views that are joined from encoded fields are the same as views that protobuf encodes."""

import pytest

from copsarena.v1.higgins_pb2 import Higgins
from engine import Chance
from engine.catalog import parse_board
from engine.chance import deal_from_seed
from engine.games.wire_format import encode_values, headers
from engine.match import Match, random_choices


def test_fields_joined_in_order_are_the_encoded_message():
    rounds = encode_values(Higgins.View, "round", [0, 1, 1000])
    robbers = headers(Higgins.View, "robbers")
    for number, dots in [(0, []), (1, [0]), (1000, [3, 63, 63])]:
        joined = rounds[number] + robbers[len(dots)] + bytes(dots)
        assert joined == Higgins.View(round=number, robbers=dots).SerializeToString()


def positions(board, matches):
    for seed in range(matches):
        match, chance = Match(parse_board(board), deal_from_seed(seed)), Chance(b"play")
        yield match.state
        while match.waiting:
            seat, question = next(iter(match.waiting.items()))
            match.answer(seat, random_choices(question, chance, "play"))
            yield match.state


@pytest.mark.parametrize("board", ["higgins", "higgins:seats=6", "departed", "departed:seats=8"])
def test_a_seat_is_sent_exactly_the_view_that_the_conformance_kit_checks(board):
    for state in positions(board, 4):
        for seat in (*range(state.board.seats), None):
            assert state._encoded_view(seat) == state.view(seat).SerializeToString()


def test_the_cached_hands_of_departed_are_never_out_of_date():
    for state in positions("departed:seats=6", 12):
        uncached = state.clone()
        uncached.hands.encoded = [{} for _ in state.seats]
        for seat in (0, None):
            assert state._encoded_view(seat) == uncached._encoded_view(seat)
