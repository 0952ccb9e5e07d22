"""Keeps a final's overall standings in its folder, so that any report of it shows them."""

from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from arena.report.site_writer import write_whole
from engine.errors import ArenaError
from leaderboards.site.content import Overall

_RECORD = ".standings.json"
SHEET = "standings.csv"


def read_standings(folder: Path) -> Overall | None:
    """None unless the folder holds a final that is over."""
    try:
        return TypeAdapter(Overall).validate_json((folder / _RECORD).read_bytes())
    except FileNotFoundError:
        return None
    except (OSError, ValidationError):
        raise ArenaError(
            f'Cannot read "{folder / _RECORD}". `arena final` writes it anew.'
        ) from None


def save_standings(folder: Path, overall: Overall, sheet: str) -> None:
    write_whole(folder / SHEET, f"{sheet}\n".encode())
    write_whole(folder / _RECORD, TypeAdapter(Overall).dump_json(overall))


def delete_standings(folder: Path) -> None:
    for name in (_RECORD, SHEET):
        (folder / name).unlink(missing_ok=True)
