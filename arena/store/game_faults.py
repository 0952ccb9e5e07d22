"""Describes a game's faults to the organiser, each with a command that repeats it with no bots."""

import json
import tempfile
from collections.abc import Sequence
from pathlib import Path

from arena.config.command_line import format_command
from arena.programs.games import pool_of
from arena.store.records import StoredGameFault
from engine.catalog import find_game, game_id_of, parse_board
from engine.errors import BadInput
from engine.game import Board
from engine.game_faults import GameFault
from engine.program.game import ProgramGame
from engine.start import USUAL_START, Start

_SHOWN_IN_FULL = 3
_REPEAT = "Repeat it with no bots:"
_NO_MAP = 'It was given no map. If it needs one, name some, as in: --maps "maps/*.txt"'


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
    facts: dict[str, object] = {
        "board": fault.board,
        "deal": fault.deal.hex(),
        "choices": fault.choices.hex(),
    }
    start = fault.start
    facts["start"] = {
        "map": None if start.map is None else start.map.hex(),
        "position": start.position,
        "moves": start.moves,
    }
    with tempfile.NamedTemporaryFile(
        "w", prefix="game-fault-", suffix=".json", delete=False
    ) as file:
        json.dump(facts, file)
    game = find_game(game_id_of(fault.board))
    folder = ["--trust-game", pool_of(game).source] if isinstance(game, ProgramGame) else []
    again = format_command(*folder, "replay", "--game-fault", file.name)
    lines = [describe(fault)]
    if isinstance(game, ProgramGame) and start.map is None:
        lines.append(_NO_MAP)
    return "\n".join([*lines, f"No bot is blamed. {_REPEAT} {again}"])


def load(path: Path) -> tuple[Board, bytes, bytes]:
    """Returns the board, the deal and the packed choices that `save_and_describe` saved."""
    try:
        facts = json.loads(path.read_bytes())
        board = str(facts["board"])
        deal, choices = bytes.fromhex(facts["deal"]), bytes.fromhex(facts["choices"])
        start = _start(**facts["start"]) if "start" in facts else USUAL_START
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        raise BadInput(
            f'"{path}" is missing, or is not a game fault that arena saved. '
            "Run the command that met the fault again."
        ) from None
    return parse_board(board).starting(start), deal, choices


def _start(map: str | None, position: str, moves: list[int]) -> Start:
    data = None if map is None else bytes.fromhex(map)
    return Start(map=data, position=str(position), moves=tuple(int(move) for move in moves))
