"""Measures how each side fares between experts, and how far skill decides, on the usual boards.

Usage: python -m benchmarks.balance [GAME ...] [--quick]
"""

import argparse
from collections import Counter
from collections.abc import Iterator, Sequence
from math import sqrt
from statistics import fmean, pstdev

from tabulate import tabulate

from bots.simulate import play
from engine import Outcome
from engine.catalog import find_game, game_ids, parse_board
from engine.game import Board

_HOUSE_OPTIONS = {"corner": "pick_dice=true", "dice": "rerolls=5"}
_PLAIN_BOARDS = ("higgins:no_draws=false", "corner", "dice")


def boards(game_id: str) -> Iterator[Board]:
    """Every seat count, with the game's house option if it has one, and some boards without it."""
    house = _HOUSE_OPTIONS.get(game_id)
    yield from (parse_board(name) for name in _PLAIN_BOARDS if name.partition(":")[0] == game_id)
    for seats in find_game(game_id).seats:
        yield parse_board(f"{game_id}:seats={seats}{f',{house}' if house else ''}")


def percent(results: Sequence[float]) -> str:
    """The mean with its 95% margin."""
    return f"{100 * fmean(results):.0f} ± {196 * pstdev(results) / sqrt(len(results)):.0f}"


def winner(outcome: Outcome) -> str:
    first = {side for side, rank in zip(outcome.sides, outcome.ranks, strict=True) if rank == 1}
    return first.pop() if len(first) == 1 else "draw"


def sides(board: Board, matches: int) -> str:
    winners = [winner(play(board.name, ["expert"] * board.seats, deal)) for deal in range(matches)]
    order = [*board.game.sides, "draw"]
    won = sorted(Counter(winners), key=order.index)
    return ", ".join(f"{side} {percent([name == side for name in winners])}" for side in won)


def skill(board: Board, groups: int) -> str:
    """`expert`'s share of the wins against `greedy`. They take turns in the slots, and swap."""
    shares = []
    for deal in range(groups):
        wins = {"expert": 0, "greedy": 0}
        for pair in (("expert", "greedy"), ("greedy", "expert")):
            seated = {seat: pair[n % 2] for n, slot in enumerate(board.slots) for seat in slot}
            bots = [seated[seat] for seat in range(board.seats)]
            for bot, rank in zip(bots, play(board.name, bots, deal).ranks, strict=True):
                wins[bot] += rank == 1
        shares.append(wins["expert"] / sum(wins.values()))
    return percent(shares)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="*", default=game_ids(outside=False))
    parser.add_argument("--quick", action="store_true")
    arguments = parser.parse_args()
    matches, groups = (4, 2) if arguments.quick else (300, 100)
    headers = ["Board", "Wins between experts, in %", "`expert` against `greedy`, in %"]
    for game in arguments.games:
        rows = [[f"`{b}`", sides(b, matches), skill(b, groups)] for b in boards(game)]
        print(tabulate(rows, headers, tablefmt="github"), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
