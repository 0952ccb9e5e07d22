"""Writes to a results folder. A lock allows only one writer at a time."""

import json
import os
import sqlite3
import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import astuple
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from arena.config import layout
from arena.lineups import Lineup, MatchId
from arena.packages.archive import ArchiveStore
from arena.packages.version import BotVersion
from arena.release import release
from arena.starts.pool import Pool
from arena.store.database import checkpoint, open_for_writing, translate_errors
from arena.store.diagnosis import diagnosing_damage
from arena.store.migrations import RESULTS
from arena.store.pools import write_pool
from arena.store.reader import ResultsReader
from arena.store.records import (
    COUNTER_COLUMNS,
    FAULT_COLUMNS,
    GAME_FAULT_COLUMNS,
    MATCH_COLUMNS,
    NOTE_COLUMNS,
    SHEET_COLUMNS,
    BoardInfo,
    CounterRow,
    Exclusion,
    MatchRow,
    NoteRow,
    SheetRow,
    StoredFault,
    StoredGameFault,
)
from engine.errors import BadInput

_WINDOWS = os.name == "nt"


class FolderIsBusy(BadInput):
    """Another writer has the folder."""


class ResultsWriter(ResultsReader):
    """Each method is one transaction."""

    def set_settings(self, settings: Mapping[str, Any]) -> None:
        rows = [(name, json.dumps(value)) for name, value in settings.items()]
        with self.sql:
            self.sql.executemany("REPLACE INTO settings (name, value) VALUES (?, ?)", rows)

    def record_run(self, schedule: str, enforcement: str) -> None:
        with self.sql:
            row = time.time(), release(), schedule, enforcement
            self.sql.execute(_insert("runs", "started", "release", "schedule", "enforcement"), row)

    def add_boards(self, boards: Iterable[BoardInfo]) -> None:
        rows = [
            (name, rules_version, seats, json.dumps(roles), json.dumps(sides), measure.value)
            for name, rules_version, seats, roles, sides, measure in map(astuple, boards)
        ]
        with self.sql:
            columns = "name", "rules_version", "seats", "roles", "sides", "measure"
            self.sql.executemany(_insert("boards", *columns, on_conflict="REPLACE"), rows)

    def set_pool(self, board: str, pool: Pool) -> None:
        if (stored := self.pool(board)) != pool or stored.digest != pool.digest:
            with self.sql:
                write_pool(self.sql, board, pool)

    def register_versions(
        self,
        packages: Sequence[BotVersion],
        archives: ArchiveStore | None,
        archived: Collection[str] = (),
    ) -> None:
        """Stores these versions, and makes them the ones that are shown for their names.

        Remote bots have no `archives`. Versions whose keys are in `archived` were taken from
        earlier results, and don't become their bot's newest version.
        """
        if foreign := {package.files for package in packages if package.from_competition}:
            foreign.update(self.settings().get("from_competition", ()))
            self.set_settings({"from_competition": sorted(foreign)})
        for package in packages if archives else ():
            assert archives is not None
            self.archives.copy_from(archives, package)
        with self.sql:
            (latest,) = self.sql.execute(
                "SELECT coalesce(max(entered), 0) FROM versions"
            ).fetchone()
            now = max(time.time(), latest + 0.001)  # The clock may have been set back.
            for package in packages:
                manifest, params = package.manifest.as_json(), json.dumps(dict(package.params))
                row = package.key, package.name, package.files, manifest, params, not archives
                # A path may hold bytes that are not text, which SQLite refuses.
                source = package.source.encode(errors="replace").decode()
                self.sql.execute(
                    "INSERT INTO versions (key, name, files, manifest, params, remote, added,"
                    " entered, source) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (key)"
                    " DO UPDATE SET source = coalesce(nullif(excluded.source, ''), source),"
                    " entered = excluded.entered, added = CASE WHEN ? OR added ="
                    " (SELECT max(added) FROM versions AS all_ WHERE all_.name = excluded.name)"
                    " THEN added ELSE excluded.added END",
                    [*row, now, now, source, package.key in archived],
                )

    def withdraw(self, names: Iterable[str]) -> None:
        """Takes these bots off the leaderboards until they are entered again. Records stay."""
        with self.sql:
            self.sql.executemany("UPDATE versions SET entered = 0 WHERE name = ?", zip(names))

    def show(self, keys: Iterable[str]) -> None:
        """Makes these stored versions the ones that are shown for their names."""
        query = (
            "UPDATE versions SET entered = (SELECT max(entered) + 1 FROM versions) WHERE key = ?"
        )
        with self.sql:
            self.sql.executemany(query, zip(keys))

    def disqualify(self, names: Collection[str]) -> bool:
        """Leaves only these bots and their matches out of all ratings. Says if that is a change."""
        present = {stored.package.name for stored in self.versions(names).values()}
        if is_change := present != self.disqualified():
            self.set_settings({"disqualified": sorted(present)})
        return is_change

    def clear(self) -> None:
        """Deletes all but the settings."""
        query = "SELECT name FROM sqlite_master WHERE type = 'table' AND name != 'settings'"
        with self.sql:
            for (table,) in self.sql.execute(query).fetchall():
                self.sql.execute(f"DELETE FROM {table}")

    def add_matches(
        self,
        lineups: Iterable[Lineup],
        rows: Iterable[MatchRow],
        faults: Iterable[StoredFault],
        game_faults: Iterable[StoredGameFault] = (),
        notes: Iterable[NoteRow] = (),
        sheets: Iterable[SheetRow] = (),
        counters: Iterable[CounterRow] = (),
    ) -> None:
        """Commits matches with their replays and faults. Storing a match twice is an error."""
        now = time.time()
        with self.sql:
            self.sql.executemany(
                _insert(
                    "lineups", "id", "board", "members", "rotations", "series", on_conflict="IGNORE"
                ),
                [
                    (each.id, each.board, json.dumps(each.members), each.rotations, each.series)
                    for each in lineups
                ],
            )
            self.sql.executemany(
                _insert("matches", *MATCH_COLUMNS, "played_at"), ((*row, now) for row in rows)
            )
            self.sql.executemany(_insert("faults", *FAULT_COLUMNS), map(_fault_row, faults))
            self.sql.executemany(_insert("notes", *NOTE_COLUMNS), notes)
            self.sql.executemany(_insert("counters", *COUNTER_COLUMNS), counters)
            self.sql.executemany(_insert("scoresheets", *SHEET_COLUMNS), sheets)
            self.sql.executemany(
                _insert("game_faults", *GAME_FAULT_COLUMNS), map(_game_fault_row, game_faults)
            )

    def delete_game_faults(self, matches: Iterable[MatchId]) -> None:
        with self.sql:
            self.sql.executemany(
                "DELETE FROM game_faults WHERE lineup = ? AND counter = ? AND rotation = ?", matches
            )

    def exclude(self, exclusion: Exclusion) -> None:
        with self.sql:
            columns = "board", "bot", "suspended", "reason", "log"
            self.sql.execute(
                _insert("exclusions", *columns, on_conflict="REPLACE"), astuple(exclusion)
            )

    def readmit(self, board: str, bot: str) -> None:
        with self.sql:
            self.sql.execute("DELETE FROM exclusions WHERE board = ? AND bot = ?", [board, bot])


def _insert(table: str, *columns: str, on_conflict: str = "ABORT") -> str:
    marks = ", ".join("?" * len(columns))
    return f"INSERT OR {on_conflict} INTO {table} ({', '.join(columns)}) VALUES ({marks})"


def _fault_row(stored: StoredFault) -> tuple[int | str, ...]:
    fault = stored.fault
    what = fault.kind.value, fault.detail, fault.decision, json.dumps(fault.answer), fault.log
    return (*stored.match, fault.seat, stored.bot, *what)


def _game_fault_row(stored: StoredGameFault) -> tuple[int | str | bytes, ...]:
    fault = stored.fault
    return (*stored.match, fault.deal, fault.choices, fault.is_hang, fault.summary, fault.traceback)


def check_folder(folder: Path) -> None:
    """Refuses a folder that holds other files, because `--fresh` would rename all of it."""
    if (folder / layout.DATABASE).exists() or not folder.exists():
        return
    if not folder.is_dir() or {path.name for path in folder.iterdir()} - layout.BEFORE_RESULTS:
        raise BadInput(
            f'"{folder}" holds other things than results. Name a new or empty folder with --out.'
        )


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / layout.LOCK, thread_local=False).acquire(blocking=False)
    except Timeout:
        raise FolderIsBusy(
            f'Another arena is writing to "{folder}". Wait for it to end, '
            "or name another folder with --out."
        ) from None
    except (PermissionError, NotADirectoryError, FileExistsError, FileNotFoundError) as error:
        raise BadInput(f'Cannot write to "{folder}": {error.strerror}. Try --out.') from None
    with lock:
        yield


def archive_folder(folder: Path) -> Path | None:
    """Renames a results folder to an unused name, and returns the new path."""
    if not (folder / layout.DATABASE).exists():
        return None
    folder = folder.resolve()
    names = (folder.with_name(f"{folder.name}-old-{number}") for number in count(1))
    free_name = next(name for name in names if not name.exists())
    with _locked(folder):
        if not _WINDOWS:
            return folder.rename(free_name)
    # Windows refuses to rename a folder while any file in it is open, so we release our lock
    # first. The same rule stops the rename if another writer has started since.
    try:
        return folder.rename(free_name)
    except PermissionError:
        raise BadInput(
            f'Cannot rename "{folder}", because another program has a file open in it. '
            "Close that program, or name another folder with --out."
        ) from None


@contextmanager
def write(folder: Path) -> Iterator[ResultsWriter]:
    check_folder(folder)
    path = folder / layout.DATABASE
    with _locked(folder), translate_errors(path), closing(open_for_writing(path, RESULTS)) as sql:
        # A commit now survives anything but a power cut. Matches lost that way are played again.
        sql.execute("PRAGMA synchronous = NORMAL")
        writer = ResultsWriter(folder, sql)
        try:
            with diagnosing_damage(writer):
                yield writer
        finally:
            with suppress(sqlite3.DatabaseError):  # On a full disk the log keeps the results.
                checkpoint(sql, path)
