"""Exports matches of chess as PGN, with python-chess."""

from typing import TextIO, cast

import chess
import chess.engine
import chess.pgn

from arena.report.records.played import Move, Played, played_matches
from arena.store.reader import ResultsReader
from engine.faults import FaultKind
from engine.openspiel.commentary.base import CHANCE
from engine.openspiel.rules import LoadedGame
from engine.rulings import Ground

_BLACK, _WHITE = range(2)
_RESULTS = {_WHITE: "1-0", _BLACK: "0-1", None: "1/2-1/2"}


def write_pgn(store: ResultsReader, board: str | None, out: TextIO) -> None:
    for played in played_matches(store, "openspiel.chess", board, "PGN"):
        print(_game(played).accept(chess.pgn.StringExporter()), end="\n\n", file=out)


def _game(played: Played) -> chess.pgn.Game:
    game, position = chess.pgn.Game(), _first_position(played)
    game.setup(position)
    moves = [(move, position.push_san(move.name)) for move in played.moves if move.seat != CHANCE]
    ending = played.ending
    node: chess.pgn.GameNode = game
    for number, (move, parsed) in enumerate(moves, 1):
        remarks = ["book" if move.is_opening else "", ending if number == len(moves) else ""]
        node = node.add_variation(parsed, comment=" ".join(remarks).strip())
        _annotate(node, move)
    game.headers.update(_tags(played), TerminationDetails=ending, PlyCount=str(len(moves)))
    return game


def _first_position(played: Played) -> chess.Board:
    board = played.board
    state = cast(LoadedGame, board.game).initial_state(board.start.position)
    if state.is_chance_node():  # In Chess960, chance sets up the pieces.
        state.apply_action(played.moves[0].id)
    return chess.Board(str(state), chess960=board.options["chess960"])


def _annotate(node: chess.pgn.GameNode, move: Move) -> None:
    if evaluation := move.evaluation:
        mate, colour = evaluation.mate, chess.WHITE if move.seat == _WHITE else chess.BLACK
        score = chess.engine.Mate(mate) if mate else chess.engine.Cp(evaluation.score)
        node.set_eval(chess.engine.PovScore(score, colour), evaluation.depth or None)
    if move.seconds_left is not None:
        node.set_clock(move.seconds_left)


def _tags(played: Played) -> dict[str, str]:
    id = played.stored.id
    tags = {
        "Event": played.board.name,
        "Date": f"{played.day:%Y.%m.%d}" if played.day else "",
        "Round": f"{id.counter + 1}.{id.rotation + 1}",
        "White": played.names[_WHITE],
        "Black": played.names[_BLACK],
        "Result": _RESULTS[played.winner],
        "GameId": str(id),
        "Opening": " ".join(played.board.start.name.split()),
        "TimeControl": "{:g}+{:g}".format(*played.clock) if played.clock else "",
        "Termination": _termination(played),
    }
    return {name: value for name, value in tags.items() if value}


def _termination(played: Played) -> str:
    """One of the values that the PGN standard lists."""
    if played.was_late:
        return "time forfeit"
    if played.faults:
        has_died = played.faults[0].kind in (FaultKind.CRASH, FaultKind.MEMORY)
        return "abandoned" if has_died else "rules infraction"
    is_judged = played.ruling and played.ruling.ground is not Ground.RESIGNED
    return "adjudication" if is_judged else "normal"
