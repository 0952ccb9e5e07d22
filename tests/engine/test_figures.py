"""Random play matches the figures of a separate model of the same rules."""

import json
from collections import Counter
from math import sqrt
from statistics import fmean

import pytest

from engine import Board, Chance
from engine.catalog import find_game
from engine.chance import deal_from_seed
from engine.match import Match, play_randomly
from tests.support.reference import REFERENCE

FIGURES = REFERENCE / "games" / "figures.jsonl"
LINES = list(map(json.loads, FIGURES.read_text().splitlines())) if FIGURES.exists() else []
MATCHES = 600


def board_of(line):
    return Board(find_game(line["game"]), line["seats"], line["options"])


def winner(outcome):
    """Rival sides of one kind, which are named KIND-1 and KIND-2, count together."""
    if max(outcome.ranks) == 1:
        return "draw"
    return outcome.sides[list(outcome.ranks).index(1)].partition("-")[0]


@pytest.mark.reference
@pytest.mark.parametrize("line", LINES, ids=lambda line: board_of(line).name)
def test_wins_and_turns_are_within_four_standard_errors(line):
    board = board_of(line)
    deals = [deal_from_seed(f"figures/{seed}") for seed in range(MATCHES)]
    outcomes = [play_randomly(Match(board, deal), Chance(deal)).state.outcome for deal in deals]
    four_errors = 4 * sqrt(1 / MATCHES + 1 / line["matches"])

    turns = fmean(outcome.turns for outcome in outcomes)
    assert turns == pytest.approx(line["turns"], abs=four_errors * line["turns_sd"])
    wins = Counter(map(winner, outcomes))
    for side, share in line["wins"].items():
        spread = sqrt(share * (1 - share))
        assert wins[side] / MATCHES == pytest.approx(share, abs=four_errors * spread), side
