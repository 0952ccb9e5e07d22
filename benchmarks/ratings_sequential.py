"""The real error rates of the sequential test, whose nominal rates are 5%."""

import argparse

import numpy as np
from tabulate import tabulate

from leaderboards.rating.results import Floats
from leaderboards.rating.scale import expected_score
from leaderboards.rating.sprt import SPRT, Verdict

ELO0, ELO1 = 0, 20

# The chances of evenly spaced group scores from 0 to 1, between equal bots.
SCORES = {
    "two sides, no draws": [1, 2, 1],
    "two sides, many draws": [1, 8, 22, 8, 1],
    "the deal decides 90%": [1, 18, 1],
    "exact repeats": [1, 1],
    "four seats": [1, 8, 28, 56, 70, 56, 28, 8, 1],
}


def tilted(weights: list[int], elo: float) -> tuple[Floats, Floats]:
    """The scores and their chances for a bot that is this much stronger."""
    scores = np.linspace(0, 1, len(weights))
    chances = np.array(weights) / sum(weights)
    lead = scores - 0.5
    tilt = (expected_score(elo) - 0.5) / np.sum(chances * lead**2)
    return scores, chances * (1 + tilt * lead)


def duels(weights: list[int], elo: float, count: int) -> tuple[float, float]:
    """The share of duels that end in favour of `ELO1`, and their mean length in groups."""
    rng = np.random.default_rng([len(weights), sum(weights), int(elo)])
    scores, chances = tilted(weights, elo)
    accepted = groups = 0
    for _ in range(count):
        test = SPRT(ELO0, ELO1)
        while test.verdict is None:
            for score in rng.choice(scores, 100, p=chances).tolist():
                if test.add(score):
                    break
        accepted += test.verdict is Verdict.ELO1
        groups += test.groups
    return accepted / count, groups / count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="only check that it runs")
    count = 2 if parser.parse_args().quick else 500
    rows = []
    for name, weights in SCORES.items():
        passed, short = duels(weights, ELO0, count)
        found, long = duels(weights, ELO1, count)
        rows.append([name, f"{passed:.1%}", f"{1 - found:.1%}", f"{(short + long) / 2:.0f}"])
    print(f"{count} duels at each of {ELO0} and {ELO1} Elo.\n")
    print(tabulate(rows, ["scores", "false pass", "false fail", "mean groups"], "github"))


if __name__ == "__main__":
    main()
