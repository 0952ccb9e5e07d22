"""Runs the conformance kit: python -m engine.conformance GAME."""

import sys
import traceback
from argparse import ArgumentParser

from engine.catalog import find_game
from engine.conformance import Violation, check
from engine.conformance.metadata import boards
from engine.errors import ArenaError, BadInput


def main(arguments: list[str]) -> int:
    parser = ArgumentParser(
        prog="python -m engine.conformance",
        description="Checks that an installed game keeps the rules that the arena relies on.",
    )
    parser.add_argument("game", metavar="GAME", help="the game's id")
    parser.add_argument("--matches", type=int, default=3, metavar="N", help="on each board (3)")
    given = parser.parse_args(arguments)
    if given.matches < 1:
        parser.error("--matches must be 1 or more")
    try:
        game = find_game(given.game)
        check(game, matches=given.matches)
    except (BadInput, ArenaError, Violation) as error:
        print(error, file=sys.stderr)
        if error.__cause__:  # The game's own exception, whose line its author needs.
            frame = traceback.extract_tb(error.__cause__.__traceback__)[-1]
            print(f"Raised at {frame.filename}:{frame.lineno}, in {frame.name}.", file=sys.stderr)
        return 2 if isinstance(error, BadInput) else 1
    print(f"{game.id} keeps every rule on: {' '.join(map(str, boards(game)))}")
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
