"""Saves a final's overall standings in its folder, so that any report of it shows them."""

from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from arena.report.site_writer import write_atomically
from engine.errors import ArenaError
from leaderboards.site.content import Overall

_JSON = ".standings.json"
SHEET = "standings.csv"


def read_standings(folder: Path) -> Overall | None:
    """Returns None unless the folder holds a final that has ended."""
    try:
        return TypeAdapter(Overall).validate_json((folder / _JSON).read_bytes())
    except FileNotFoundError:
        return None
    except (OSError, ValidationError):
        raise ArenaError(
            f'Cannot read "{folder / _JSON}". Run `arena final` to write it again.'
        ) from None


def save_standings(folder: Path, overall: Overall, sheet: str) -> None:
    write_atomically(folder / SHEET, f"{sheet}\n".encode())
    write_atomically(folder / _JSON, TypeAdapter(Overall).dump_json(overall))


def delete_standings(folder: Path) -> None:
    for name in (_JSON, SHEET):
        (folder / name).unlink(missing_ok=True)
