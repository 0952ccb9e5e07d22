"""Opens a results database, and turns SQLite's errors into sentences."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path

from engine.errors import ArenaError, BadInput

SCHEMA_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"cops")
_BUSY_SECONDS = 30


@contextmanager
def translate_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT")):
            raise BadInput(
                f'"{path}" is damaged, or is no results database ({error}). Restore it from a copy.'
            ) from None
        if name.startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_READONLY")):
            raise ArenaError(
                f'Cannot use "{path}": {error}. What is stored is safe. '
                "Check the disk's space and permissions, and run the same command again."
            ) from None
        raise


def open_for_writing(path: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(path, timeout=_BUSY_SECONDS, check_same_thread=False)
    is_new = _is_empty(connection, path)
    connection.execute("PRAGMA page_size = 16384")
    # With a write-ahead log, readers never wait for the writer, and a crash loses no commit
    # unless the machine itself goes down. Then the matches that were lost are played again.
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA synchronous = NORMAL")
    if is_new:
        connection.executescript(
            f"BEGIN; {files(__package__).joinpath('schema.sql').read_text('utf-8')}"
            f"PRAGMA application_id = {_APPLICATION_ID};"
            f"PRAGMA user_version = {SCHEMA_VERSION}; COMMIT;"
        )
    return connection


def open_for_reading(path: Path) -> sqlite3.Connection | None:
    """A connection that can't write, or None if nothing has been stored."""
    if not path.is_file():
        return None
    uri = f"{path.resolve().as_uri()}?mode=ro"
    try:
        return _unless_empty(uri, path)
    except sqlite3.OperationalError:
        if Path(f"{path}-wal").exists():
            raise
        # A reader of a write-ahead log makes files beside it, which a read-only folder forbids.
        return _unless_empty(f"{uri}&immutable=1", path)


def _unless_empty(uri: str, path: Path) -> sqlite3.Connection | None:
    connection = sqlite3.connect(uri, uri=True, timeout=_BUSY_SECONDS, check_same_thread=False)
    if _is_empty(connection, path):
        connection.close()
        return None
    return connection


def _is_empty(connection: sqlite3.Connection, path: Path) -> bool:
    application, version, tables = connection.execute(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)"
        " FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if tables and application != _APPLICATION_ID:
        raise BadInput(f'"{path}" is the database of some other program. Choose another folder.')
    if version > SCHEMA_VERSION:
        raise BadInput(
            f'"{path}" has format {version}, and this release reads up to {SCHEMA_VERSION}. '
            "Upgrade cops-arena to open it."
        )
    return not tables
