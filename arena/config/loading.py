"""Merges a file's keys with the flags or arguments that override them, and then validates once."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from arena.config.settings import REPLACED_BY_A_CLOCK, RunSettings
from arena.config.toml import describe_problem, explain_error, first_error, read_values
from engine.errors import BadInput

T = TypeVar("T", bound=RunSettings)


def load_settings(
    model: type[T],
    file: Path | None,
    overrides: Mapping[str, Any],
    name_of: Callable[[str], str] | None = None,
    context: object = None,
    prepare: Callable[[dict[str, Any], Path], dict[str, Any]] | None = None,
) -> T:
    """An override of None is ignored, and a table is merged key by key.

    `name_of` gives the flag for a key, so that an error names what the user really wrote.
    `prepare` may change a file's keys before they are validated.
    """
    values = read_values(file) if file else {}
    given = _without_none(overrides)
    if "clock" in given or given.keys() & REPLACED_BY_A_CLOCK:  # Each kind replaces the other.
        for key in REPLACED_BY_A_CLOCK if "clock" in given else ["clock"]:
            values.pop(key, None)
    for key, value in given.items():
        is_table = isinstance(value, dict) and isinstance(values.get(key), dict)
        values[key] = values[key] | value if is_table else value
    if file and prepare:
        values = prepare(values, file)
    try:
        settings = model.model_validate(values, context=context)
    except ValidationError as errors:
        error = first_error(errors)
        if not error["loc"]:  # It is about several keys.
            raise BadInput(describe_problem(error)) from None
        key = str(error["loc"][0])
        if key not in given or (file and isinstance(given[key], dict)):
            raise BadInput(f"{file}: {explain_error(error, model)}") from None
        if name_of is None:
            raise BadInput(explain_error(error, model)) from None
        raise BadInput(f"{name_of(key)}: {describe_problem(error)}") from None
    resolved = settings.resolve_paths(file or Path("settings"))
    # A path that the file names starts from the file, and any other from the working folder.
    from_here = {"out": settings.out} | vars(settings.starts.relative_to(Path()))
    return resolved.model_copy(update={key: from_here[key] for key in from_here.keys() & given})


def _without_none(values: Mapping[str, Any]) -> dict[str, Any]:
    given = {k: _without_none(v) if isinstance(v, Mapping) else v for k, v in values.items()}
    return {key: value for key, value in given.items() if value is not None and value != {}}
