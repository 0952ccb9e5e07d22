"""Opens SQLite files for writing or reading, and turns SQLite's errors into clear messages."""

import logging
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from arena.store.migrations import Schema
from engine.errors import ArenaError, BadInput

_OLDEST_SQLITE = (3, 34)
"""RHEL 9 has this version. All our SQL must run on it, which `.ci/oldest-sqlite` checks."""
_BUSY_SECONDS = 30
_RETRY_SECONDS = 0.01
_CHECKPOINT_SECONDS = 5.0
_VFS_WITHOUT_LOCKS = "win32-none" if os.name == "nt" else "unix-none"

logger = logging.getLogger(__name__)


class _DamagedFile(BadInput):
    """The file as a whole is damaged, and no match can be named."""


def _damaged(path: Path, cause: object) -> _DamagedFile:
    return _DamagedFile(
        f'"{path}" is damaged, or is not a database ({cause!s:.100}). Restore it from a copy.'
    )


def is_damage(error: Exception) -> bool:
    name = getattr(error, "sqlite_errorname", "")
    is_garbled_text = str(error).startswith("Could not decode to UTF-8")
    return is_garbled_text or name.startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT"))


@contextmanager
def translate_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        name = getattr(error, "sqlite_errorname", "")
        if is_damage(error):
            raise _damaged(path, error) from None
        if name.startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_READONLY")):
            raise ArenaError(
                f'Cannot use "{path}": {error}. What is stored is safe. '
                "Check the disk's space and permissions, and run the same command again."
            ) from None
        if name.startswith(("SQLITE_BUSY", "SQLITE_PROTOCOL")):
            raise ArenaError(
                f'Another program has locked "{path}". Close that program and try again. '
                "The folder must be on a local disk, because network folders are not supported."
            ) from None
        raise


def open_for_writing(path: Path, schema: Schema) -> sqlite3.Connection:
    """Opens a database, and first creates it or upgrades it to the current format."""
    with ExitStack() as on_error:
        connection = on_error.enter_context(closing(_connect(path, "mode=rwc")))
        with connection:
            connection.execute("BEGIN")
            version = _checked_version(connection, path, schema)
        connection.execute("PRAGMA page_size = 16384")
        _use_write_ahead_log(connection)
        connection.execute("PRAGMA synchronous = FULL")
        if version < schema.version:
            schema.upgrade(connection, path)
            if version:
                logger.info('Upgraded "%s" from format %d to %d.', path, version, schema.version)
        on_error.pop_all()
    return connection


def _use_write_ahead_log(connection: sqlite3.Connection) -> None:
    """With a write-ahead log, readers and the writer never wait for each other.

    The switch turns a read lock into a write lock. To avoid a deadlock, SQLite refuses that at once
    if another connection is writing, whatever the busy timeout. So the waiting is done here.
    """
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
        time.sleep(_RETRY_SECONDS)


def checkpoint(connection: sqlite3.Connection, path: Path) -> None:
    """Moves the write-ahead log into the database file, so that the file is complete by itself."""
    connection.execute(f"PRAGMA busy_timeout = {_CHECKPOINT_SECONDS * 1000:.0f}")
    _, logged, moved = connection.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
    if moved < logged:  # A reader still needs the old pages, so wait for it.
        _, logged, moved = connection.execute("PRAGMA wal_checkpoint(FULL)").fetchone()
    if moved < logged:
        logger.warning(
            'Another program is still reading "%s", so the newest results are only in "%s". '
            "Copy both files together, or close that program and run `arena verify` on the "
            "folder, which merges them.",
            path,
            _log_of(path).name,
        )


@contextmanager
def open_for_reading(
    path: Path, schema: Schema, *, salvage: bool = False
) -> Iterator[sqlite3.Connection | None]:
    """Gives a read-only snapshot in the current format, or None if nothing has been stored.

    A database in an older format stays as it is. The snapshot is then an upgraded temporary copy.
    With `salvage`, a file that is found to be damaged gets a warning in place of a refusal.
    """
    if not path.is_file():
        yield None
        return
    with ExitStack() as stack:
        connection = stack.enter_context(closing(_connect_reader(path)))
        connection.execute("BEGIN")
        try:
            version = _checked_version(connection, path, schema)
        except (sqlite3.DatabaseError, _DamagedFile) as error:
            if not (salvage and (isinstance(error, _DamagedFile) or is_damage(error))):
                raise
            version = stack.enter_context(_salvaging(connection, path, schema))
        if version == schema.version:
            stack.callback(_close_and_merge_log, connection, path)
        elif version:
            # SQLite deletes a database with no name when it is closed, even after a crash.
            copy = stack.enter_context(closing(sqlite3.connect("", check_same_thread=False)))
            connection.backup(copy)
            connection.close()
            schema.upgrade(copy, path)
            connection = copy
        connection.execute("PRAGMA query_only = ON")
        yield connection if version else None


def _checked_version(connection: sqlite3.Connection, path: Path, schema: Schema) -> int:
    """Returns the format, and refuses a file that ends inside a page. It needs a transaction.

    SQLite itself would read the rest of that page as zeros, and so lose rows without an error.
    """
    version = schema.version_of(connection, path)
    (page_size,) = connection.execute("PRAGMA page_size").fetchone()
    # While the log holds pages, a checkpoint may be writing them, or may have been interrupted.
    with suppress(FileNotFoundError):
        if _log_of(path).stat().st_size:
            return version
    if path.stat().st_size % page_size:
        raise _damaged(path, "its end is missing")
    return version


@contextmanager
def _salvaging(reader: sqlite3.Connection, path: Path, schema: Schema) -> Iterator[int]:
    """Lets the reader read what is left of a damaged file, and gives the file's format."""
    # SQLite refuses a file that was cut short, as by an interrupted copy. This pragma lifts that
    # check, so that the pages that are left can be read. Nothing is written.
    reader.execute("PRAGMA writable_schema = ON")
    version = schema.version_of(reader, path)
    logger.warning('"%s" is damaged. Only the parts that are left can be read.', path)
    try:
        yield version
    except sqlite3.OperationalError as error:
        # The pragma also makes SQLite skip each table whose definition is damaged.
        if error.sqlite_errorname == "SQLITE_ERROR":
            raise _damaged(path, error) from None
        raise


def _connect_reader(path: Path) -> sqlite3.Connection:
    if not _log_of(path).exists():
        # Reading creates a log and its index. Only a read-write connection removes them again.
        return _connect(path, "mode=rw" if _is_writable(path) else "immutable=1")
    if _is_writable(path) or Path(f"{path.resolve()}-shm").exists():
        return _connect(path, "mode=ro")
    # This is a read-only copy without the log's index. In exclusive mode SQLite builds the index
    # in memory, and it can enter that mode on a read-only file only if it takes no locks.
    connection = _connect(path, f"mode=ro&vfs={_VFS_WITHOUT_LOCKS}")
    connection.execute("PRAGMA locking_mode = EXCLUSIVE")
    return connection


def _close_and_merge_log(reader: sqlite3.Connection, path: Path) -> None:
    """Completes the file if this reader outlasted the writer.

    SQLite merges the log when the last connection closes, but only if that one may write.
    """
    reader.close()
    if _log_of(path).exists() and _is_writable(path):
        with suppress(sqlite3.Error), closing(_connect(path, "mode=rw")) as connection:
            connection.execute("PRAGMA user_version")


def _connect(path: Path, options: str) -> sqlite3.Connection:
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise ArenaError(
            f"This Python uses SQLite {sqlite3.sqlite_version}, and cops-arena needs "
            f"{'.'.join(map(str, _OLDEST_SQLITE))} or later. Upgrade the system's SQLite, or use "
            "a Python that brings its own, such as one from uv or conda."
        )
    uri = f"{path.resolve().as_uri()}?{options}"
    return sqlite3.connect(uri, uri=True, timeout=_BUSY_SECONDS, check_same_thread=False)


def _log_of(path: Path) -> Path:
    return Path(f"{path.resolve()}-wal")


def _is_writable(path: Path) -> bool:
    return os.access(path, os.W_OK) and os.access(path.resolve().parent, os.W_OK)
