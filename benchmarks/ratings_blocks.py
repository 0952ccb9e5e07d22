"""Compares the accuracy of ratings from line-ups drawn in blocks, and from the whole field.

Usage: python -m benchmarks.ratings_blocks [--quick]
"""

import argparse
from unittest.mock import patch

import numpy as np
from tabulate import tabulate

from arena.schedules import sampling
from benchmarks.ratings_simulation import DUEL, TEAMS, Shape, play, ratings, strengths
from leaderboards.rating.rate import rate
from leaderboards.rating.results import Floats

FIELDS = ((TEAMS, 100, 10_000), (DUEL, 500, 50_000))


def errors(shape: Shape, bots: int, matches: int, seed: int) -> Floats:
    """Plays the sample that `arena run` would, and returns each bot's error in Elo."""
    rng, size = np.random.default_rng(seed), len(shape.roles)
    elo, field = strengths(rng, bots), list(map(str, range(bots)))
    blocks = sampling.sampled_blocks("", (), field, size, matches // size, seed.to_bytes(16))
    lineups = [
        list(map(int, lineup.members))
        for block in blocks
        for lineup, counters in block
        for _ in counters
    ]
    fitted = ratings(rate(play(rng, shape, elo, np.array(lineups))))[:, 0]
    missed: Floats = fitted - fitted.mean() - elo
    return missed


def typical_error(shape: Shape, bots: int, matches: int, trials: int) -> float:
    all_errors = [errors(shape, bots, matches, seed) for seed in range(trials)]
    return float(np.sqrt(np.mean(np.square(all_errors))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="only show that it runs")
    fields, trials = (((DUEL, 120, 4000),), 1) if parser.parse_args().quick else (FIELDS, 40)
    rows = []
    for shape, bots, matches in fields:
        in_blocks = typical_error(shape, bots, matches, trials)
        with patch.object(sampling, "block_bots", return_value=2 * bots):
            at_large = typical_error(shape, bots, matches, trials)
        rows.append([shape.name, bots, matches, in_blocks, at_large, in_blocks / at_large])
    headers = ["game", "bots", "matches", "error in blocks", "from the whole field", "ratio"]
    print(tabulate(rows, headers, "github", floatfmt=".2f", intfmt=","))


if __name__ == "__main__":
    main()
