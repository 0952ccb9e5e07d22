"""Games whose events don't say why a match ended have a narrator that does."""

import pytest

from engine.catalog import parse_board
from engine.chance import Chance, deal_from_seed
from engine.match import Match, play_randomly

WORDS = {
    "higgins:no_draws=false": {(1, 2): "and wins", (2, 1): "the robbers win", (1, 1): "a draw"},
    "higgins": {(1, 2): "and wins", (2, 1): "the robbers win"},
    "abcs": {(1, 2): "the cops win", (2, 1): "the gang wins"},
    "abcs:seats=3": {
        (1, 2, 2): "the cops win",
        (2, 1, 2): "gang 1 has the most",
        (2, 2, 1): "gang 2 has the most",
        (2, 1, 1): "share first place",
    },
}


@pytest.mark.parametrize("name", WORDS)
def test_the_ending_names_the_side_that_won(name):
    board = parse_board(name)
    for deal in map(deal_from_seed, map(str, range(40))):
        state = play_randomly(Match(board, deal), Chance(deal)).state
        ending = board.game.narrator.ending(state.setup(0), state.view(None))
        assert WORDS[name][tuple(state.outcome.ranks)] in ending
