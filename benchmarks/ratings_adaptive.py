"""How well adaptive pairing orders the top ten of 50 bots, beside a round robin."""

import argparse
from itertools import combinations

import numpy as np
from tabulate import tabulate

from benchmarks.ratings_simulation import DUEL, play, ratings, strengths
from leaderboards.rating.pairing import next_round
from leaderboards.rating.rate import Leaderboard, rate
from leaderboards.rating.results import BoardResults, Floats

TOP = 10
ROUNDS = 12
GROUPS_A_PAIR = 6


def round_robin(rng: np.random.Generator, elo: Floats, groups_a_pair: int) -> Leaderboard:
    pairs = np.array(list(combinations(range(len(elo)), 2)))
    return rate(play(rng, DUEL, elo, np.repeat(pairs, groups_a_pair, axis=0)))


def adaptive(rng: np.random.Generator, elo: Floats, groups: int, rounds: int) -> Leaderboard:
    field = [str(bot) for bot in range(len(elo))]
    played: list[BoardResults] = []
    board = None
    for number in range(rounds):
        chosen = next_round(board, field, 2, groups // rounds, number)
        lineups = np.repeat(np.array(list(chosen), dtype=int), list(chosen.values()), axis=0)
        played.append(play(rng, DUEL, elo, lineups))
        board = rate(joined(played))
    assert board is not None
    return board


def joined(rounds: list[BoardResults]) -> BoardResults:
    player, role, side, rank, fault = (
        np.concatenate([getattr(results, column) for results in rounds])
        for column in ("player", "role", "side", "rank", "fault")
    )
    first, match = rounds[0], np.arange(len(player)) // 2
    return BoardResults(
        first.board, first.players, first.roles, match, match // 2, player, role, side, rank, fault
    )


def misordered(board: Leaderboard, elo: Floats) -> int:
    """How many pairs are the wrong way round, of those with a bot of the true top ten."""
    found = ratings(board)[np.argsort(-elo), 0]
    return sum(int(np.sum(found[rank + 1 :] > found[rank])) for rank in range(TOP))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="only check that it runs")
    bots, fields = (16, 2) if parser.parse_args().quick else (50, 100)
    third = bots * (bots - 1) // 2 * GROUPS_A_PAIR // 3
    scores: dict[tuple[str, int], list[int]] = {}
    for seed in range(fields):
        rng = np.random.default_rng(seed)
        elo = strengths(rng, bots, sd=200)
        for name, board in (
            ("round robin", round_robin(rng, elo, GROUPS_A_PAIR)),
            ("round robin", round_robin(rng, elo, GROUPS_A_PAIR // 3)),
            ("adaptive", adaptive(rng, elo, third, ROUNDS)),
            ("adaptive", adaptive(rng, elo, third // 2, ROUNDS)),
        ):
            scores.setdefault((name, board.matches), []).append(misordered(board, elo))
    rows = [
        [name, f"{matches:,}", f"{np.mean(wrong):.1f} ± {np.std(wrong, ddof=1) / fields**0.5:.1f}"]
        for (name, matches), wrong in scores.items()
    ]
    print(f"Means and standard errors over {fields} fields of {bots} bots.\n")
    print(tabulate(rows, ["schedule", "matches", "misordered pairs"], "github"))


if __name__ == "__main__":
    main()
