"""How fast the PettingZoo environments step, beside PettingZoo's own Connect Four.

Each environment plays random legal actions in the same loop, and builds an observation and a mask
for every step. They take turns, and the time is CPU time. It runs in the peers' environment,
because Connect Four needs pygame.

Usage: .venv-bench/bin/python -m benchmarks.learn [--quick]
"""

import argparse
import time
from importlib import import_module
from random import Random
from statistics import median
from typing import Any

from tabulate import tabulate

from bots.learn import pettingzoo_env

BOARDS = (
    "higgins",
    "higgins:seats=6",
    "abcs",
    "departed",
    "corner:pick_dice=true",
    "dice:rerolls=5",
)
WRAPPED, BARE = "Connect Four, env()", "Connect Four, raw_env()"
TARGET = 1.0
"""The lowest ratio of the speed of `higgins` to that of Connect Four as PettingZoo gives it."""


def steps_per_second(env: Any, seconds: float) -> float:
    """Resets and the steps of finished agents take time too, but do not count as steps."""
    random, steps, began = Random(0), 0, time.process_time()
    while (spent := time.process_time() - began) < seconds:
        env.reset(seed=random.getrandbits(32))
        for _ in env.agent_iter():
            observation, _, over, _, _ = env.last()
            if over:
                env.step(None)
            else:
                legal = observation["action_mask"].view(bool).nonzero()[0]
                env.step(int(legal[random.randrange(len(legal))]))
                steps += 1
    return steps / spent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="only show that it runs")
    quick = parser.parse_args().quick
    rounds, seconds = (1, 0.05) if quick else (7, 0.4)

    connect_four = import_module("pettingzoo.classic.connect_four.connect_four")
    envs = {WRAPPED: connect_four.env(), BARE: connect_four.raw_env()}
    envs |= {board: pettingzoo_env(board) for board in BOARDS}
    rates: dict[str, list[float]] = {name: [] for name in envs}
    for _ in range(1 + rounds):
        for name, env in envs.items():
            rates[name].append(steps_per_second(env, seconds))
    rates = {name: found[1:] for name, found in rates.items()}  # The first round fills the caches.

    def ratio(name: str, peer: str) -> float:
        return median(ours / theirs for ours, theirs in zip(rates[name], rates[peer], strict=True))

    rows = [(name, median(rates[name]), ratio(name, WRAPPED), ratio(name, BARE)) for name in envs]
    headers = ("environment", "steps a CPU second", "ratio to env()", "ratio to raw_env()")
    print(tabulate(rows, headers, "github", floatfmt=("", ",.0f", ".2f", ".2f")))
    if not quick and ratio("higgins", WRAPPED) < TARGET:
        raise SystemExit(f"higgins is below its target ratio of {TARGET}.")


if __name__ == "__main__":
    main()
