"""Runs the conformance kit: python -m engine.conformance GAME_OR_BOARD."""

import logging
import sys
import traceback
from argparse import ArgumentParser

from engine.catalog import find_game, parse_board
from engine.conformance import Violation, check
from engine.conformance.metadata import boards
from engine.errors import ArenaError, BadInput
from engine.game import Board


def main(arguments: list[str]) -> int:
    parser = ArgumentParser(
        prog="python -m engine.conformance",
        description="Checks that an installed game follows the rules that the arena relies on.",
    )
    parser.add_argument(
        "game",
        metavar="GAME",
        help="a game's id, or one board such as GAME:seats=3. GAME: is the default board alone.",
    )
    parser.add_argument(
        "--matches", type=int, default=3, metavar="N", help="matches on each board (default 3)"
    )
    given = parser.parse_args(arguments)
    if given.matches < 1:
        parser.error("--matches must be 1 or more")
    try:
        target = parse_board(given.game) if ":" in given.game else find_game(given.game)
        check(target, matches=given.matches)
    except (BadInput, ArenaError, Violation) as error:
        print(error, file=sys.stderr)
        if error.__cause__:  # The author needs to know where the game raised it.
            frame = traceback.extract_tb(error.__cause__.__traceback__)[-1]
            print(f"Raised at {frame.filename}:{frame.lineno}, in {frame.name}.", file=sys.stderr)
        return 2 if isinstance(error, BadInput) else 1
    tried = [target] if isinstance(target, Board) else boards(target)
    print(f"{tried[0].game.id} keeps every rule on: {' '.join(map(str, tried))}")
    return 0


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    sys.exit(main(sys.argv[1:]))
