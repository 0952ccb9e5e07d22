"""Reads a book of chess openings, in PGN or EPD, with python-chess."""

import io
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar, cast

import chess
import chess.pgn

from engine.errors import BadInput
from engine.game import Board
from engine.openspiel.rules import LoadedGame
from engine.start import Start
from leaderboards.files.encoding import decode_text
from leaderboards.files.pgn import separate_games

T = TypeVar("T")

_SLOW_TO_READ = 5000

logger = logging.getLogger(__name__)


class _Unplayable(ValueError):
    """Words that follow the place of an opening in its book."""


class _StrictReader(chess.pgn.GameBuilder[chess.pgn.Game]):
    def handle_error(self, error: Exception) -> None:
        raise error


def read_book(path: Path, data: bytes, board: Board, most: int) -> list[Start]:
    """The book's different openings. Of more than `most`, it reads some that are evenly spread."""
    try:
        text = decode_text(data, path.name).replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeError:
        raise BadInput(f'"{path}" is not text. If it is compressed, unpack it first.') from None
    is_pgn = path.suffix.lower() == ".pgn"
    found = [*(_games(text) if is_pgn else _lines(text))]
    if len(entries := _spread(found, most)) > _SLOW_TO_READ:
        logger.info(f"Reading {len(entries):,} of the {len(found):,} openings of {path.name}.")
    read, is_960 = _read_game if is_pgn else _read_position, bool(board.options["chess960"])
    starts: dict[tuple[str, tuple[int, ...]], Start] = {}
    for place, entry in entries:
        try:
            position, moves = _in_openspiel(board, *read(entry, is_960))
        except ValueError as error:
            problem = error if isinstance(error, _Unplayable) else f"can't be read ({error})"
            raise BadInput(f'"{path}": {place} {problem}. Correct it or delete it.') from None
        name = f"{place} of {path.name}"
        starts.setdefault((position, moves), Start(name, position=position, moves=moves))
    if not starts:
        raise BadInput(f'"{path}" holds no openings.')
    return list(starts.values())


def _spread(entries: Sequence[T], most: int) -> Sequence[T]:
    if len(entries) <= most:
        return entries
    return [entries[number * len(entries) // most] for number in range(most)]


def _games(text: str) -> Iterator[tuple[str, str]]:
    """Finds each game's text. Skipping a game is many times faster than reading its moves."""
    text = separate_games(text)
    file, begin, number = io.StringIO(text), 0, 0
    while chess.pgn.skip_game(file):
        number += 1
        yield f"game {number}", text[begin : file.tell()]
        begin = file.tell()


def _lines(text: str) -> Iterator[tuple[str, str]]:
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line and not line.startswith("#"):
            yield f"line {number}", line


def _read_game(text: str, is_960: bool) -> tuple[chess.Board, list[chess.Move]]:
    variant = '[Variant "Chess960"]\n' if is_960 else ""
    game = chess.pgn.read_game(io.StringIO(variant + text.lstrip()), Visitor=_StrictReader)
    if game is None or not (game.variations or "FEN" in game.headers):
        raise _Unplayable("has no moves and no FEN tag")
    return game.board(), list(game.mainline_moves())


def _read_position(line: str, is_960: bool) -> tuple[chess.Board, list[chess.Move]]:
    """An EPD line, or a FEN, which has two numbers where the operations would be."""
    fields = line.replace(";", " ").split()
    has_counters = len(fields) >= 6 and fields[4].isdecimal() and fields[5].isdecimal()
    if has_counters:
        return chess.Board(" ".join(fields[:6]), chess960=is_960), []
    return chess.Board.from_epd(line, chess960=is_960)[0], []


def _in_openspiel(
    board: Board, position: chess.Board, moves: Sequence[chess.Move]
) -> tuple[str, tuple[int, ...]]:
    """The position and the choices of a start. Plays the moves on `position`."""
    is_960 = board.options["chess960"]
    # OpenSpiel does not check a position, and an impossible one could crash it.
    if position.uci_variant != "chess" or position.chess960 != is_960 or not position.is_valid():
        raise _Unplayable(f"is not a legal position of {board}")
    fen = position.fen(shredder=is_960)
    state, choices = cast(LoadedGame, board.game).spiel_game.new_initial_state(fen), []
    for move in moves:
        if not move:
            raise _Unplayable("has a null move")
        if state.is_terminal():
            break
        legal, action = state.legal_actions(), _action(state, position, move)
        if len(legal) > 1:  # A forced move is played without a choice.
            choices.append(legal.index(action))
        state.apply_action(action)
        position.push(move)
    while len(legal := state.legal_actions()) == 1:
        state.apply_action(legal[0])
    if state.is_terminal():
        raise _Unplayable("is a finished game, not an opening")
    return "" if fen == chess.STARTING_FEN else fen, tuple(choices)


def _action(state: Any, position: chess.Board, move: chess.Move) -> int:
    if not position.is_castling(move):
        return int(state.parse_move_to_action(move.uci()))
    # The two libraries write castling differently in UCI's notation, but name it alike.
    name = "O-O" if position.is_kingside_castling(move) else "O-O-O"
    named = {state.action_to_string(one).rstrip("+#"): one for one in state.legal_actions()}
    return int(named[name])
