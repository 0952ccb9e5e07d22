"""Reads the matches of several results folders as one, so that they can be rated together."""

import json
import sqlite3
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from arena.store.reader import ResultsReader, read

_TABLES = "versions", "boards", "lineups", "matches", "faults", "game_faults", "exclusions"


@contextmanager
def read_merged(
    folder: Path, others: Sequence[Path], replacing: Collection[str] = ()
) -> Iterator[ResultsReader]:
    """The versions in `replacing` keep only their matches in `others`. No folder is changed.

    Each folder has its own secret, so only the matches of the first can be replayed.
    """
    with read(folder) as first:
        if not others:
            yield first
            return
        with closing(sqlite3.connect("")) as sql:
            first.sql.backup(sql)
            merged = ResultsReader(folder, sql)
            gone = [
                each.id for each in merged.lineups() if not set(each.members).isdisjoint(replacing)
            ]
            for table in ("matches", "faults", "game_faults"):
                query = f"DELETE FROM {table} WHERE lineup IN (SELECT value FROM json_each(?))"
                sql.execute(query, [json.dumps(gone)])
            for other in others:
                with read(other) as store:
                    for table in _TABLES:
                        rows = store.sql.execute(f"SELECT * FROM {table}")
                        marks = ", ".join("?" * len(rows.description))
                        sql.executemany(f"INSERT OR IGNORE INTO {table} VALUES ({marks})", rows)
            yield merged
