"""Measures what stalling earns in `higgins`, with and without draws.

Usage: python -m benchmarks.stalling [--quick]
"""

import argparse

from tabulate import tabulate

from benchmarks.balance import percent
from bots import Bot
from bots.builtin.games.higgins import WIN, Expert
from bots.simulate import play


class RunawayRobbers(Expert):
    """They keep out of reach, and avoid the houses."""

    def as_robbers(self, start: int, end: int) -> float:
        gang = [*self.robbers, end]
        gang.remove(start)
        distance = self.town.steps(self.inspector)
        danger = sum(
            self.town.risk(self.inspector, dot, gang) + 0.2 / distance[dot] for dot in gang
        )
        return -danger - (end in self.houses)


class HideoutCamper(Expert):
    """He never leaves the streets around the hideout, and plays there as the expert does."""

    def as_inspector(self, start: int, end: int) -> float:
        too_far = max(self.town.steps(self.town.hideout)[end] - 3, 0)
        return WIN if end == self.finder else super().as_inspector(start, end) - 50 * too_far


class HouseCamper(Expert):
    """He guards the houses that are not yet searched, so that the robbers dare not look."""

    def as_inspector(self, start: int, end: int) -> float:
        if self.finder is not None:
            return super().as_inspector(start, end)
        guarded = sum(1 if house == end else self.town.risk(end, house) for house in self.houses)
        return guarded / len(self.houses) + (end in self.robbers)


def points(board: str, bot: type[Bot], slot: int, matches: int) -> list[float]:
    """What the bot gets in each match against the expert. A draw gives half a point."""
    bots: list[type[Bot]] = [Expert, bot] if slot else [bot, Expert]
    ranks = [play(board, bots, deal).ranks for deal in range(matches)]
    return [(1 + rank[1 - slot] - rank[slot]) / 2 for rank in ranks]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    matches = 4 if parser.parse_args().quick else 300
    boards = ["higgins", "higgins:no_draws=false"]
    players = [(Expert, 1), (RunawayRobbers, 1), (Expert, 0), (HideoutCamper, 0), (HouseCamper, 0)]
    rows = [
        [("inspector", "robbers")[slot], bot.__name__]
        + [percent(points(board, bot, slot, matches)) for board in boards]
        for bot, slot in players
    ]
    print(tabulate(rows, ["Side", "Bot", *boards], tablefmt="github"))


if __name__ == "__main__":
    main()
