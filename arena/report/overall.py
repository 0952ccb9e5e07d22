"""Keeps a final's overall standings in its folder, so that any report of it shows them."""

from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from arena.report.folder import write_whole
from engine.errors import Failure
from leaderboards.site.content import Overall

_RECORD = ".standings.json"
SHEET = "standings.csv"


def read_overall(folder: Path) -> Overall | None:
    """None unless the folder holds a final that is over."""
    try:
        return TypeAdapter(Overall).validate_json((folder / _RECORD).read_bytes())
    except FileNotFoundError:
        return None
    except (OSError, ValidationError):
        raise Failure(f'Cannot read "{folder / _RECORD}". `arena final` writes it anew.') from None


def keep_overall(folder: Path, overall: Overall, sheet: str) -> None:
    write_whole(folder / SHEET, f"{sheet}\n".encode())
    write_whole(folder / _RECORD, TypeAdapter(Overall).dump_json(overall))


def forget_overall(folder: Path) -> None:
    for name in (_RECORD, SHEET):
        (folder / name).unlink(missing_ok=True)
