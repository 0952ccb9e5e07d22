"""Exports rated matches as CSV or JSON lines, with a row for each seat."""

import csv
import json
import logging
from collections.abc import Iterator
from typing import Any, TextIO

from arena.store.damage import Damage
from arena.store.reader import ResultsReader, damage_error
from arena.store.records import describe_unrated, is_complete
from engine.scoring import Measure
from leaderboards.escape import csv_cell

COLUMNS = "match group board seat bot version role team rank score turns fault".split()  # noqa: SIM905

logger = logging.getLogger(__name__)


def export_columns(store: ResultsReader) -> list[str]:
    """A folder with a board that is ranked by score has one more column, which says so."""
    by_score = any(board.measure is Measure.SCORE for board in store.boards().values())
    return COLUMNS + ["measure"] * by_score


def export_rows(store: ResultsReader, board: str | None = None) -> Iterator[tuple[Any, ...]]:
    """Yields the values of `export_columns` for each seat of each rated match.

    If the database is damaged, it yields all that can be read, and then raises BadInput.
    """
    damaged = []
    unrated, boards, has_measure = 0, store.boards(), "measure" in export_columns(store)
    for lineup in store.lineups(board):
        measure = [boards[lineup.board].measure.value] * has_measure
        for group in store.groups_or_damage(lineup):
            if isinstance(group, Damage):
                damaged.append(group.matches)
                continue
            if not is_complete(lineup, len(group)):
                unrated += len(group)
                continue
            for match in group:
                where = str(match.id), match.id.group, lineup.board
                for number, seat in enumerate(match.seats):
                    who = number, seat.bot, seat.version, seat.role, seat.side
                    yield *where, *who, seat.rank, seat.score, match.turns, seat.fault, *measure
    if damaged:
        logger.warning("The export holds only the groups whose matches can all be read.")
        raise damage_error(store.folder, damaged[0] + " and others" * (len(damaged) > 1))
    if unrated:
        logger.info(describe_unrated(unrated))


def write_csv(store: ResultsReader, board: str | None, out: TextIO) -> None:
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(export_columns(store))
    cells = _EscapedCells()
    for match, group, *rest in export_rows(store, board):
        writer.writerow([match, group, *(cells[v] if isinstance(v, str) else v for v in rest)])


def write_json_lines(store: ResultsReader, board: str | None, out: TextIO) -> None:
    columns = export_columns(store)
    for row in export_rows(store, board):
        out.write(json.dumps(dict(zip(columns, row, strict=True))) + "\n")


class _EscapedCells(dict[str, str]):
    """A cache of texts that are escaped for a spreadsheet. An export repeats the same few texts."""

    def __missing__(self, text: str) -> str:
        self[text] = csv_cell(text)
        return self[text]
