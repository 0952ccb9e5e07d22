"""The built-in bots of `dice` are ordered by strength."""

import pytest

from tests.support.strength import share


@pytest.mark.slow
@pytest.mark.parametrize(
    ("bot", "rival", "deals", "least"),
    [
        ("greedy", "random", 400, 0.56),
        ("expert", "greedy", 150, 0.65),
        ("expert", "random", 150, 0.75),
    ],
)
def test_each_bot_beats_those_below_it(bot, rival, deals, least):
    assert share("dice:rerolls=5", bot, rival, deals) > least


@pytest.mark.parametrize("board", ["dice:rerolls=100", "dice:rerolls=5,catch=any"])
def test_expert_beats_random_under_other_options(board):
    assert share(board, "expert", "random", 60) > 0.6
