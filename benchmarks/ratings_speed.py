"""The time and memory that rating takes, beside choix's `ilsr_pairwise` on the same matches."""

import argparse
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.util import find_spec

import numpy as np
from tabulate import tabulate

from benchmarks.ratings_simulation import DUEL, RACE, Shape, play, random_lineups, strengths
from leaderboards.rating.rate import rate
from leaderboards.rating.results import BoardResults


def measure(work: Callable[[], object]) -> list[str]:
    """Wall time and CPU time, which a busy machine affects less."""
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    return [f"{wall:.2f}", f"{cpu:.2f}"]


def peak_megabytes(work: Callable[[], object]) -> str:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{peak / 1e6:.0f}"


def simulate(shape: Shape, bots: int, matches: int) -> BoardResults:
    rng, size = np.random.default_rng(0), len(shape.roles)
    return play(rng, shape, strengths(rng, bots), random_lineups(rng, bots, size, matches // size))


def winners_and_losers(duels: BoardResults) -> list[tuple[int, ...]]:
    order = np.argsort(duels.rank.reshape(-1, 2))
    return list(map(tuple, np.take_along_axis(duels.player.reshape(-1, 2), order, 1).tolist()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="only check that it runs")
    bots, full = (20, 6000) if parser.parse_args().quick else (200, 1_000_000)
    cases = [(DUEL, bots, matches) for matches in (full // 4, full, full * 4)]
    cases += [(RACE, 8, full), (RACE, bots, full // 4)]
    rows = []
    for shape, field, matches in cases:
        results = simulate(shape, field, matches)
        case = [shape.name, str(field), f"{matches:,}"]
        ours = partial(rate, results)
        rows.append([*case, "ours", *measure(ours), peak_megabytes(ours)])
        if shape is DUEL and matches == full and find_spec("choix"):
            theirs = partial(
                import_module("choix").ilsr_pairwise, bots, winners_and_losers(results)
            )
            rows.append([*case, "choix", *measure(theirs), ""])
    if not find_spec("choix"):
        print("choix is not installed, so it is left out. See benchmarks/peers-ratings.txt.")
    headers = ["shape", "bots", "matches", "by", "wall s", "CPU s", "peak MB"]
    print(tabulate(rows, headers, "github", disable_numparse=True))


if __name__ == "__main__":
    main()
