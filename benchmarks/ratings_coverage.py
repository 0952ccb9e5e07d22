"""How often 95% intervals hold the true strength, and our error beside two online ratings."""

import argparse
from collections.abc import Callable, Iterator
from importlib import import_module
from importlib.util import find_spec
from itertools import groupby, permutations

import numpy as np
from tabulate import tabulate

from benchmarks.ratings_simulation import SHAPES, Shape, play, random_lineups, ratings, strengths
from leaderboards.rating.rate import rate
from leaderboards.rating.results import BoardResults, Floats
from leaderboards.rating.scale import MEAN, expected_score

BOTS = 8
ELO_K = 16


def tournaments(shape: Shape, groups: int, count: int) -> Iterator[tuple[Floats, BoardResults]]:
    rng = np.random.default_rng([SHAPES.index(shape), groups])
    for _ in range(count):
        elo = strengths(rng, BOTS)
        yield elo, play(rng, shape, elo, random_lineups(rng, BOTS, len(shape.roles), groups))


def measure(shape: Shape, groups: int, count: int) -> tuple[float, float]:
    """The share of intervals that hold the truth, and of tournaments with a false misfit."""
    held, flagged = [], []
    for truth, results in tournaments(shape, groups, count):
        board = rate(results)
        _, low, high = ratings(board).T - MEAN
        held.append((low <= truth) & (truth <= high))
        flagged.append(bool(board.misfits))
    return float(np.mean(held)), float(np.mean(flagged))


def coverage(shape: Shape, groups: int, count: int) -> float:
    return measure(shape, groups, count)[0]


def false_alarms(shape: Shape, groups: int, count: int) -> float:
    return measure(shape, groups, count)[1]


def matches(results: BoardResults) -> Iterator[tuple[list[list[int]], list[int]]]:
    """Each match in the order played, as the distinct bots of each side and the sides' ranks."""
    columns = results.match, results.side, results.rank, results.player
    seats = sorted(set(zip(*(column.tolist() for column in columns), strict=True)))
    for _, match in groupby(seats, key=lambda seat: seat[0]):
        sides = [list(side) for _, side in groupby(match, key=lambda seat: seat[1])]
        yield [[seat[3] for seat in side] for side in sides], [side[0][2] for side in sides]


def ours(results: BoardResults) -> Floats:
    return ratings(rate(results))[:, 0]


def online_elo(results: BoardResults) -> Floats:
    """The usual extension to many sides: a match is a game between each two of them."""
    elo = [0.0] * BOTS
    for sides, ranks in matches(results):
        strength = [sum(elo[bot] for bot in side) / len(side) for side in sides]
        for one, other in permutations(range(len(sides)), 2):
            score = (ranks[one] < ranks[other]) + (ranks[one] == ranks[other]) / 2
            surprise = score - expected_score(strength[one] - strength[other])
            for bot in sides[one]:
                elo[bot] += ELO_K * surprise / (len(sides) - 1)
    return np.array(elo)


def openskill(results: BoardResults) -> Floats:
    model = import_module("openskill.models").PlackettLuce()
    skill = [model.rating() for _ in range(BOTS)]
    for sides, ranks in matches(results):
        rated = model.rate([[skill[bot] for bot in side] for side in sides], ranks=ranks)
        for side, new in zip(sides, rated, strict=True):
            for bot, rating in zip(side, new, strict=True):
                skill[bot] = rating
    return np.array([rating.mu for rating in skill])


def errors(method: Callable[[BoardResults], Floats], shape: Shape, groups: int, count: int) -> str:
    """The RMS error in Elo, once the method's scale is the one that suits it best.

    openskill has a scale of its own, and online Elo's shrinks in games of many sides. One factor
    for all the tournaments of a shape, fitted to the truth, holds neither against them.
    """
    pairs = [(truth, method(results)) for truth, results in tournaments(shape, groups, count)]
    truth, found = np.array(pairs).transpose(1, 0, 2)
    found = found - found.mean(axis=1, keepdims=True)
    if method is not ours:
        found *= np.sum(found * truth) / np.sum(found * found)
    return f"{np.sqrt(np.mean((found - truth) ** 2)):.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="only check that it runs")
    parser.add_argument("--count", type=int, default=500, help="tournaments of each shape and size")
    options = parser.parse_args()
    sizes, count, compared = ((20,), 2, 1) if options.quick else ((20, 60, 400), options.count, 30)
    methods = {"ours": ours, "online Elo": online_elo}
    if find_spec("openskill"):
        methods["openskill"] = openskill
    else:
        print("openskill is not installed, so it is left out. See benchmarks/peers-ratings.txt.")
    print(f"Coverage over {count} tournaments of {BOTS} bots, by the number of groups.")
    print("False alarms: the share of tournaments with a misfit, at the worst of those sizes.")
    print(f"RMS error in Elo over {compared} tournaments of {sizes[-1]} groups, by method.\n")
    rows = []
    for shape in SHAPES:
        held, flagged = zip(*(measure(shape, groups, count) for groups in sizes), strict=True)
        shares = [f"{share:.1%}" for share in (*held, max(flagged))]
        rms = [errors(method, shape, sizes[-1], compared) for method in methods.values()]
        rows.append([shape.name, *shares, *rms])
    print(tabulate(rows, ["shape", *map(str, sizes), "false alarms", *methods], "github"))


if __name__ == "__main__":
    main()
