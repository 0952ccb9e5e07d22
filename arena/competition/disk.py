"""Notices a full disk. The service then takes no new work, and goes on when there is room."""

import errno
import shutil
import sqlite3
from pathlib import Path

from arena.competition.errors import Unavailable

RESERVE = 64 << 20
"""It is kept free for the work in progress, for sign-ins and for the organiser's commands."""
IS_FULL = "The server's disk is full. Tell the organiser, and try again later."
_SQLITE_CODES = sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_SHMSIZE


def is_full(folder: Path, needed: int = 0) -> bool:
    return shutil.disk_usage(folder).free < RESERVE + needed


def require_room(folder: Path, needed: int = 0) -> None:
    if is_full(folder, needed):
        raise Unavailable(IS_FULL)


def is_out_of_room(error: BaseException | None) -> bool:
    """Whether a write failed for lack of room. What filled the disk may be gone by now."""
    if error is None:
        return False
    return (
        getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
        or getattr(error, "sqlite_errorcode", None) in _SQLITE_CODES
        or is_out_of_room(error.__context__)
    )
