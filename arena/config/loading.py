"""Merges a file's keys with the flags or arguments that override them, and then validates once."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from arena.config.settings import RunSettings
from arena.config.toml import describe_problem, explain_error, first_error, read_values
from engine.errors import BadInput

T = TypeVar("T", bound=RunSettings)


def load_settings(
    model: type[T],
    file: Path | None,
    overrides: Mapping[str, Any],
    name_of: Callable[[str], str] | None = None,
) -> T:
    """An override of None is ignored, and a table is merged key by key.

    `name_of` gives the flag for a key, so that an error names what the user really wrote.
    """
    values = read_values(file) if file else {}
    given = _without_none(overrides)
    for key, value in given.items():
        is_table = isinstance(value, dict) and isinstance(values.get(key), dict)
        values[key] = values[key] | value if is_table else value
    try:
        settings = model.model_validate(values)
    except ValidationError as errors:
        error = first_error(errors)
        key = str(error["loc"][0])
        if key not in given or (file and isinstance(given[key], dict)):
            raise BadInput(f"{file}: {explain_error(error, model)}") from None
        if name_of is None:
            raise BadInput(explain_error(error, model)) from None
        raise BadInput(f"{name_of(key)}: {describe_problem(error)}") from None
    resolved = settings.resolve_paths(file or Path("settings"))
    # A folder that the file names starts from the file, and any other from the working folder.
    return resolved.model_copy(update={"out": settings.out}) if "out" in given else resolved


def _without_none(values: Mapping[str, Any]) -> dict[str, Any]:
    given = {k: _without_none(v) if isinstance(v, Mapping) else v for k, v in values.items()}
    return {key: value for key, value in given.items() if value is not None and value != {}}
