"""The built-in bots of `corner` are ordered by strength."""

import pytest

from bots.builtin import find
from bots.simulate import play
from engine.games.corner.rules import TURN_LIMIT


def share(board, bot, rival, deals):
    """How often the first place goes to the bot, with two seats each, taken both ways round."""
    pair = [find(bot, "corner"), find(rival, "corner")]
    wins = 0
    for deal in range(deals):
        for first in (0, 1):
            ranks = play(board, [pair[(seat + first) % 2] for seat in range(4)], deal).ranks
            wins += ranks[first::2].count(1) / ranks.count(1)
    return wins / (2 * deals)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("board", "bot", "rival", "least"),
    [
        ("corner:pick_dice=true", "greedy", "random", 0.75),
        ("corner:pick_dice=true", "expert", "greedy", 0.65),
        ("corner:pick_dice=true", "expert", "random", 0.85),
        ("corner:pick_dice=true,top_cop=true", "greedy", "random", 0.6),
        ("corner:pick_dice=true,top_cop=true", "expert", "greedy", 0.65),
    ],
)
def test_each_bot_beats_those_below_it(board, bot, rival, least):
    assert share(board, bot, rival, 50) > least


@pytest.mark.parametrize("seats", range(2, 7))
@pytest.mark.parametrize("top_cop", ["false", "true"])
@pytest.mark.parametrize("pick_dice", ["false", "true"])
def test_the_bots_play_every_board_through_to_a_chief(seats, top_cop, pick_dice):
    board = f"corner:seats={seats},top_cop={top_cop},pick_dice={pick_dice}"
    table = [find(bot, "corner") for bot in ("expert", "greedy", "random") * 2]
    assert play(board, table[:seats], 0).turns < TURN_LIMIT
