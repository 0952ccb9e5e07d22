"""Saves a final's standings in its folder, so that any report of it shows them."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from arena.report.site_writer import write_atomically
from engine.errors import ArenaError
from leaderboards.site.content import Overall

_JSON = ".standings.json"
SHEET = "standings.csv"


@dataclass(frozen=True)
class FinalRecord:
    """How a final was last played. Unlike its standings, this changes only when it is played."""

    versions: Mapping[str, str]
    """The version that played for each team."""
    is_rehearsal: bool
    """Whether teams could still submit."""


@dataclass(frozen=True)
class _WithRecord:
    played: FinalRecord | None = None


_OVERALL, _WITH_RECORD = TypeAdapter(Overall), TypeAdapter(_WithRecord)


def has_standings(folder: Path) -> bool:
    return (folder / _JSON).exists()


def read_standings(folder: Path) -> Overall | None:
    """Returns the standings as they were last published, or None if no final has ended."""
    overall: Overall | None = _read(folder, _OVERALL)
    return overall


def read_record(folder: Path) -> FinalRecord | None:
    """Returns None unless the folder holds a final that has ended."""
    saved: _WithRecord | None = _read(folder, _WITH_RECORD)
    if saved and saved.played:
        return saved.played
    if (overall := read_standings(folder)) is None:
        return None
    # The first release saved only the standings, and only when the final was played.
    versions = {placing.team: placing.version for placing in overall.placings if placing.version}
    return FinalRecord(versions, overall.provisional)


def save_standings(
    folder: Path, overall: Overall, sheet: str, record: FinalRecord | None = None
) -> None:
    content = _OVERALL.dump_python(overall, mode="json") | {"played": record and asdict(record)}
    write_atomically(folder / SHEET, f"{sheet}\n".encode())
    write_atomically(folder / _JSON, json.dumps(content).encode())


def are_saved(folder: Path, overall: Overall, sheet: str) -> bool:
    if not (folder / SHEET).exists() or (folder / SHEET).read_bytes() != f"{sheet}\n".encode():
        return False
    return read_standings(folder) == _OVERALL.validate_json(_OVERALL.dump_json(overall))


def _read(folder: Path, model: TypeAdapter[Any]) -> Any:
    try:
        return model.validate_json((folder / _JSON).read_bytes())
    except FileNotFoundError:
        return None
    except (OSError, ValidationError):
        raise ArenaError(
            f'Cannot read "{folder / _JSON}". Run `arena final` to write it again.'
        ) from None
