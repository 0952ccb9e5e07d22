"""Describes a game's faults to the organiser, each with a command that repeats it with no bots."""

import json
import tempfile
from collections.abc import Sequence
from pathlib import Path

from arena.config.command_line import format_command
from arena.store.records import StoredGameFault
from engine.catalog import parse_board
from engine.errors import BadInput
from engine.game import Board
from engine.game_faults import GameFault

_SHOWN_IN_FULL = 3
_REPEAT = "Repeat it with no bots:"


def describe(fault: GameFault, where: str = "") -> str:
    text = f"The game {fault.board} failed{where}. {fault.summary}"
    return f"{text}\n{fault.traceback}".rstrip()


def describe_stored(folder: Path, stored: StoredGameFault) -> str:
    again = format_command("replay", folder, "--match", stored.match)
    return f"{describe(stored.fault, f' in match {stored.match}')}\n{_REPEAT} {again}"


def describe_all(folder: Path, faults: Sequence[StoredGameFault]) -> str:
    """Shows a few faults of different kinds in full, and counts them all."""
    kinds = {stored.fault.kind: stored for stored in reversed(faults)}
    shown = [describe_stored(folder, stored) for stored in kinds.values()][:_SHOWN_IN_FULL]
    groups = "1 group is" if len(faults) == 1 else f"{len(faults):,} groups are"
    total = (
        f"{groups} not rated because the game failed, and no bot is blamed. "
        "Once the game is fixed, a tournament plays what is missing when you run it again."
    )
    return "\n\n".join([*shown, total])


def save_and_describe(fault: GameFault) -> str:
    """For a match that no results folder holds. It is saved in a temporary file."""
    facts = {"board": fault.board, "deal": fault.deal.hex(), "choices": fault.choices.hex()}
    with tempfile.NamedTemporaryFile(
        "w", prefix="game-fault-", suffix=".json", delete=False
    ) as file:
        json.dump(facts, file)
    again = format_command("replay", "--game-fault", file.name)
    return f"{describe(fault)}\nNo bot is blamed. {_REPEAT} {again}"


def load(path: Path) -> tuple[Board, bytes, bytes]:
    """Returns the board, the deal and the packed choices that `save_and_describe` saved."""
    try:
        facts = json.loads(path.read_bytes())
        board = str(facts["board"])
        deal, choices = bytes.fromhex(facts["deal"]), bytes.fromhex(facts["choices"])
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        raise BadInput(
            f'"{path}" is missing, or is not a game fault that arena saved. '
            "Run the command that met the fault again."
        ) from None
    return parse_board(board), deal, choices
