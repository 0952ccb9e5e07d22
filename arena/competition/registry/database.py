"""Opens the registry's file and runs its transactions. Several processes and threads may write."""

import shlex
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from arena.config.layout import REGISTRY
from arena.store.database import open_for_reading, open_for_writing, translate_errors
from arena.store.migrations import COMPETITION
from arena.store.writer import check_folder
from engine.errors import BadInput


class RegistryDatabase:
    """Without `create`, the file is not changed or upgraded until something is written to it."""

    def __init__(self, folder: Path, *, create: bool = False) -> None:
        self.folder = folder
        self._path = folder.absolute() / REGISTRY
        self._local = threading.local()
        self._has_written = False
        if create:
            check_folder(folder)
            folder.mkdir(parents=True, exist_ok=True)
            self._writer()
        elif not self._path.is_file():
            raise self._no_competition()
        else:
            self.select("SELECT 1")  # Refuse a damaged or newer file at once.
        # The folder holds the roster, the teams' code and the secrets.
        with suppress(OSError):  # Only its owner can do this, and not on a read-only copy.
            folder.chmod(folder.stat().st_mode & ~0o077)

    def _no_competition(self) -> BadInput:
        return BadInput(
            f'There is no competition in "{self.folder}". Name its folder with --out, '
            f"or start one with: arena team add NAME --out {shlex.quote(str(self.folder))}"
        )

    def _writer(self) -> sqlite3.Connection:
        """Returns this thread's connection."""
        sql: sqlite3.Connection | None = getattr(self._local, "sql", None)
        if sql is None:
            with translate_errors(self._path):
                sql = self._local.sql = open_for_writing(self._path, COMPETITION)
            self._has_written = True
        return sql

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Stores all the changes that are made inside it, or none. It can be nested."""
        if self._writer().in_transaction:
            yield self._writer()
            return
        with translate_errors(self._path), self._writer() as sql:
            sql.execute("BEGIN IMMEDIATE")
            yield sql

    def select(self, query: str, *values: object) -> list[Any]:
        with translate_errors(self._path):
            if self._has_written:
                return self._writer().execute(query, values).fetchall()
            with open_for_reading(self._path, COMPETITION) as snapshot:
                if snapshot is None:
                    raise self._no_competition()
                return snapshot.execute(query, values).fetchall()

    def work_on_a_copy(self) -> None:
        """From now on, this thread changes a temporary copy, and the file stays as it is."""
        with translate_errors(self._path), open_for_reading(self._path, COMPETITION) as snapshot:
            assert snapshot is not None
            self._local.sql, self._has_written = sqlite3.connect(""), True
            snapshot.backup(self._local.sql)

    def revision(self) -> int:
        """Changes whenever another thread or process has written."""
        return int(self._writer().execute("PRAGMA data_version").fetchone()[0])
