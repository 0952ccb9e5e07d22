"""Exports rated matches as CSV or JSON lines, with a row for each seat."""

import csv
import json
import logging
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from typing import Any, TextIO

from arena.lineups import ALL_DEALS, Lineup, MatchId
from arena.store.damage import SYMPTOMS, Damage
from arena.store.diagnosis import damage_error
from arena.store.game_count import GameCount, find_repeats
from arena.store.reader import ResultsReader
from arena.store.records import StoredMatch, describe_unrated, is_complete
from engine.counters import Counts
from engine.scoring import Measure
from leaderboards.output.escape import csv_cell

COLUMNS = "match group board seat bot version role team rank score turns fault".split()  # noqa: SIM905

logger = logging.getLogger(__name__)


class _Export:
    """The column "measure" is there only if a board needs it, and so is "same_game".

    Then each counter has a column, unless they are a competition's, which are private.
    """

    def __init__(self, store: ResultsReader, board: str | None) -> None:
        self._store, self._board, self._boards = store, board, store.boards()
        self._has_measure = any(each.measure is Measure.SCORE for each in self._boards.values())
        self._repeats: dict[Lineup, GameCount] = {}
        for name in [board] if board else self._boards:
            with suppress(*SYMPTOMS):  # The rows report the damage, after all that can be read.
                self._repeats |= find_repeats(store, dict.fromkeys(store.lineups(name), ALL_DEALS))
        optional = {"measure": self._has_measure, "same_game": self._repeats}
        self.columns = COLUMNS + [name for name, is_used in optional.items() if is_used]
        self._counters: list[str] = []
        with suppress(*SYMPTOMS):
            self._counters = [] if store.is_of_competition() else store.counter_names(board)
        self.columns += [f"counter:{name}" for name in self._counters]

    def rows(self) -> Iterator[tuple[Any, ...]]:
        """Yields the values of `columns` for each seat of each rated match."""
        counted_in = lru_cache(1)(self._counted_in)
        for match in chain.from_iterable(rated_groups(self._store, self._board)):
            name, count = match.lineup.board, self._repeats.get(match.lineup)
            more: list[str | None] = [self._boards[name].measure.value] if self._has_measure else []
            if self._repeats:
                more.append(count.label(match) if count else None)
            where = str(match.id), match.id.group, name
            for number, seat in enumerate(match.seats):
                who = number, seat.bot, seat.version, seat.role, seat.side
                row = *where, *who, seat.rank, seat.score, match.turns, seat.fault, *more
                if self._counters:
                    totals = counted_in(match.lineup).get((match.id, number), {})
                    row += tuple(map(totals.get, self._counters))
                yield row

    def _counted_in(self, lineup: Lineup) -> dict[tuple[MatchId, int], Counts]:
        return {(match, seat): totals for match, seat, totals in self._store.counters(lineup)}


def rated_groups(store: ResultsReader, board: str | None) -> Iterator[list[StoredMatch]]:
    """If the database is damaged, it yields all that can be read, and then raises BadInput."""
    damaged, unrated = [], 0
    for lineup in store.lineups(board):
        for group in store.groups_or_damage(lineup):
            if isinstance(group, Damage):
                damaged.append(group.matches)
            elif is_complete(lineup, len(group)):
                yield group
            else:
                unrated += len(group)
    if damaged:
        logger.warning("The export holds only the groups whose matches can all be read.")
        raise damage_error(store.folder, damaged[0] + (" and others" if damaged[1:] else ""))
    if unrated:
        logger.info(describe_unrated(unrated))


def write_csv(store: ResultsReader, board: str | None, out: TextIO) -> None:
    writer = csv.writer(out, lineterminator="\n")
    export, cells = _Export(store, board), _EscapedCells()
    writer.writerow(export.columns)
    for match, group, *rest in export.rows():
        writer.writerow([match, group, *(cells[v] if isinstance(v, str) else v for v in rest)])


def write_json_lines(store: ResultsReader, board: str | None, out: TextIO) -> None:
    export = _Export(store, board)
    for row in export.rows():
        out.write(json.dumps(dict(zip(export.columns, row, strict=True))) + "\n")


class _EscapedCells(dict[str, str]):
    """A cache of texts that are escaped for a spreadsheet. An export repeats the same few texts."""

    def __missing__(self, text: str) -> str:
        self[text] = csv_cell(text)
        return self[text]
