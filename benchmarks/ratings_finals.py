"""How accurate a final's points are when time is short, beside an even share of the matches."""

import argparse
from collections import defaultdict
from itertools import combinations

import numpy as np
from tabulate import tabulate

from arena.schedules.timed import EVEN_SHARE, ROUND_SHARE, unsure_round
from benchmarks.ratings_adaptive import joined, round_robin
from benchmarks.ratings_simulation import DUEL, play, strengths
from leaderboards.rating.points import Comparison
from leaderboards.rating.rate import Leaderboard, rate
from leaderboards.rating.results import Floats

TEAMS = 16
PAIRS = np.array(list(combinations(range(TEAMS), 2)))
FIELD = [str(team) for team in range(TEAMS)]


def timed(rng: np.random.Generator, elo: Floats, groups_a_pair: int) -> Leaderboard:
    """The rounds of `Timed`, if this many groups fit and all take the same time."""
    even = np.repeat(PAIRS, round(groups_a_pair * EVEN_SHARE), axis=0)
    played, total = [play(rng, DUEL, elo, even)], groups_a_pair * len(PAIRS)
    rounds = round((1 - EVEN_SHARE) / ROUND_SHARE)
    for number in range(rounds):
        groups = (total - len(even)) // rounds
        chosen = unsure_round(rate(joined(played)), FIELD, 2, groups, number)
        lineups = np.repeat(np.array(list(chosen), dtype=int), list(chosen.values()), axis=0)
        played.append(play(rng, DUEL, elo, lineups))
    return rate(joined(played))


def errors(board: Leaderboard, elo: Floats) -> Floats:
    """Each team's points less those of its true rank, from the strongest team to the weakest."""
    ranks = Comparison(board, FIELD).expected_ranks()
    found: Floats = np.array([ranks[str(team)] for team in np.argsort(-elo)])
    return (np.arange(1, TEAMS + 1) - found) * 100 / TEAMS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="only check that it runs")
    fields = 2 if parser.parse_args().quick else 200
    found = defaultdict[tuple[str, int], list[Floats]](list)
    for seed in range(fields):
        rng = np.random.default_rng(seed)
        elo = strengths(rng, TEAMS, sd=200)
        for name, schedule, groups_a_pair in (
            ("even", round_robin, 12),
            ("even", round_robin, 9),
            ("least sure", timed, 9),
            ("least sure", timed, 6),
        ):
            board = schedule(rng, elo, groups_a_pair)
            found[name, board.matches].append(errors(board, elo))

    def mean(values: Floats) -> str:
        return f"{values.mean():.2f} ± {values.std(ddof=1) / fields**0.5:.2f}"

    rows = []
    for (name, matches), each in found.items():
        quarters = np.reshape(each, (fields, 4, -1)).mean(axis=2).T
        rows.append([name, f"{matches:,}", mean(np.abs(each).mean(axis=1)), *map(mean, quarters)])
    headers = ["share", "matches", "error", "bias, top quarter", "second", "third", "last"]
    print(f"Points out of 100: means and standard errors over {fields} fields of {TEAMS} teams.\n")
    print(tabulate(rows, headers, "github"))


if __name__ == "__main__":
    main()
