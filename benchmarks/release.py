"""Compares the speed of `arena run` with that of another installation, such as the last release.

Both play the same tournament between two random bots, in turn. The time is that of the whole
command, so run this on an idle machine.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from tabulate import tabulate

MATCHES = {"higgins": 12_000, "departed": 6_000}
"""Each board takes about half a minute on two cores."""


def matches_per_second(python: Path, board: str, matches: int) -> float:
    command = [str(python), "-m", "arena", "run", "--game", board, "--matches", str(matches)]
    command += ["--bot", "a=random", "--bot", "b=random", "--seed", "1"]
    # In an empty folder, Python imports the installed arena and the results start empty.
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"arena run failed under {python}:\n{done.stderr}")
        return matches / (time.perf_counter() - began)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", type=Path, help="the interpreter of the other installation")
    parser.add_argument("--quick", action="store_true", help="only show that it runs")
    arguments = parser.parse_args()
    pythons = Path(sys.executable), arguments.python.absolute()
    if not pythons[1].is_file():
        parser.error(f"{pythons[1]} does not exist. Name a file such as old/.venv/bin/python.")
    boards, rounds = ({"higgins": 20}, 1) if arguments.quick else (MATCHES, 3)
    rows = []
    for board, matches in boards.items():
        rates = [
            [matches_per_second(python, board, matches) for python in pythons]
            for _ in range(rounds)
        ]
        ratios = [ours / theirs for ours, theirs in rates]
        medians = [f"{median(column):,.0f}" for column in zip(*rates, strict=True)]
        spread = f"{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
        rows.append([board, *medians, spread])
    headers = ["board", "matches a second", "the other installation", "ratio"]
    print(tabulate(rows, headers, "github", disable_numparse=True))


if __name__ == "__main__":
    main()
