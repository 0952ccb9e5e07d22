"""Saves a final's standings in its folder, so that any report of it shows them."""

import json
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from arena.report.site.writer import write_atomically
from engine.errors import ArenaError
from leaderboards.rating.standings import Standings

_JSON = ".standings.json"
SHEET = "standings.csv"
_STANDINGS = TypeAdapter(Standings)


def read_standings(folder: Path) -> Standings | None:
    """Returns the standings as they were last published, or None if no final has ended."""
    try:
        return _STANDINGS.validate_json((folder / _JSON).read_bytes())
    except FileNotFoundError:
        return None
    except (OSError, ValidationError):
        raise ArenaError(f'Cannot read "{folder / _JSON}". Restore it from a copy.') from None


def read_played(folder: Path) -> tuple[dict[str, str], bool] | None:
    """Competition format 4 kept here each team's version, and whether it was a rehearsal."""
    played = json.loads((folder / _JSON).read_bytes()).get("played")
    return (played["versions"], played["is_rehearsal"]) if played else None


def save_standings(folder: Path, standings: Standings, sheet: str) -> None:
    write_atomically(folder / SHEET, f"{sheet}\n".encode())
    write_atomically(folder / _JSON, _STANDINGS.dump_json(standings))
