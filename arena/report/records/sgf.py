"""Exports matches of Go as one SGF collection, with sgfmill."""

from typing import Any, TextIO, cast

from sgfmill import boards, sgf

from arena.report.records.played import Played, played_matches
from arena.store.reader import ResultsReader
from engine.openspiel.commentary.go import stones
from engine.openspiel.rules import LoadedGame
from engine.rulings import Ground

_BLACK = 0


def write_sgf(store: ResultsReader, board: str | None, out: TextIO) -> None:
    for played in played_matches(store, "openspiel.go", board, "SGF"):
        # The library would wrap lines in the middle of a character of UTF-8.
        out.write(_game(played).serialise(wrap=None).decode() + "\n")


def _game(played: Played) -> Any:
    size, komi = played.board.options["board_size"], played.board.options["komi"]
    game, position = sgf.Sgf_game(size), boards.Board(size)
    handicap = stones(cast(LoadedGame, played.board.game).initial_state(""), "X")
    root = game.get_root()
    if handicap:
        root.set("HA", len(handicap))
        root.set_setup_stones(handicap, [])
        position.apply_setup(handicap, [], [])
    for move in played.moves:
        node, colour = game.extend_main_sequence(), "bw"[move.seat]
        point = divmod(move.id, size) if move.id < size * size else None
        node.set_move(colour, point)
        if point:
            position.play(*point, colour)
        if move.is_opening:
            node.add_comment_text("book")
        if move.seconds_left is not None:
            node.set(f"{colour.upper()}L", move.seconds_left)
        if move.evaluation and not move.evaluation.mate:
            node.set("V", move.evaluation.score / (100 if move.seat == _BLACK else -100))
    lead = position.area_score() - komi - len(handicap)
    game.get_last_node().add_comment_text(played.ending)
    properties = {"GN": str(played.stored.id), "EV": played.board.name, "RU": "Tromp-Taylor"}
    properties |= {"PB": played.names[0], "PW": played.names[1], "RE": _result(played, lead)}
    for name, value in properties.items():
        root.set(name, value)
    root.set("KM", komi)
    if played.day:
        game.set_date(played.day)
    if played.clock:
        root.set("TM", played.clock[0])
        root.set("OT", f"{played.clock[1]:g} fischer")
    return game


def _result(played: Played, lead: float) -> str:
    """`lead` is Black's, by area."""
    if played.winner is None:
        return "0"
    how = ""
    if played.faults:
        how = "T" if played.was_late else "F"
    elif played.ruling:
        how = "R" if played.ruling.ground is Ground.RESIGNED else ""
    elif _both_passed(played) and lead and (lead > 0) == (played.winner == _BLACK):
        how = f"{abs(lead):g}"
    return f"{'BW'[played.winner]}+{how}"


def _both_passed(played: Played) -> bool:
    passing = played.board.options["board_size"] ** 2
    return [move.id for move in played.moves[-2:]] == [passing, passing]
