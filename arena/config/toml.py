"""Reads a TOML file that a person wrote into a pydantic model, with errors they can act on."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from arena.config.toml_limits import check_limits
from engine.errors import BadInput, unknown_name_error
from leaderboards.encoding import decode_text

MAX_BYTES = 1 << 20


class ConfigModel(BaseModel):
    """A table of a TOML file. A key that it doesn't know is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


T = TypeVar("T", bound=ConfigModel)


def read_toml(path: Path, model: type[T]) -> T:
    return validate(read_values(path), model, str(path))


def parse_toml(data: bytes, model: type[T], source: str) -> T:
    return validate(_parse(data, source), model, source)


def read_values(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise BadInput(f'Cannot read "{path}": {error.strerror}.') from None
    return _parse(data, str(path))


def _parse(data: bytes, source: str) -> dict[str, Any]:
    if len(data) > MAX_BYTES:
        raise BadInput(f"{source} is over the limit of 1 MiB for a TOML file.")
    text = decode(data, source)
    check_limits(text, source)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        last_line = f"line {len(text.splitlines())}, the last"
        problem = str(error).replace("end of document", last_line)
        escape = re.search("Unescaped|hex value|Escaped", problem)
        fix = " Write a path with / or in 'single quotes'." if escape else ""
        raise BadInput(f"{source} is not valid TOML: {problem}.{fix}") from None


def validate(values: dict[str, Any], model: type[T], source: str) -> T:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise BadInput(f"{source}: {explain_error(first_error(error), model)}") from None


def first_error(errors: ValidationError) -> ErrorDetails:
    """A misspelt key is also a missing one, and the spelling is the more useful to report."""
    return min(errors.errors(), key=lambda error: error["type"] != "extra_forbidden")


def decode(data: bytes, source: str) -> str:
    """Returns the file's text with Unix line ends."""
    try:
        return decode_text(data).replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeError:
        raise BadInput(f"{source} is not text. Save it as UTF-8.") from None


def explain_error(error: ErrorDetails, model: type[ConfigModel]) -> str:
    *path, key = error["loc"] or [""]
    if error["type"] == "extra_forbidden":
        if path and key in model.model_fields:
            return (
                f'{_place(path)}"{key}" is not a key of this table. Move it above the first table.'
            )
        return _place(path) + str(unknown_name_error("key", str(key), _keys_at(path, model)))
    if error["type"] == "missing":
        return f'{_place(path)}The key "{key}" is missing.'
    return _place(error["loc"]) + describe_problem(error)


def describe_problem(error: ErrorDetails) -> str:
    if error["type"] == "enum":
        choices = re.findall("'(.*?)'", error["ctx"]["expected"])
        return str(unknown_name_error("such choice as", str(error["input"]), choices))
    problem = error["msg"].removeprefix("Value error, ").replace("Input should", "It should")
    problem = problem.replace("greater than or equal to", "at least")
    problem = problem.replace("less than or equal to", "at most")
    return problem.replace("valid tuple", "list in [brackets]").rstrip(".") + "."


def _place(path: Sequence[int | str]) -> str:
    parts: list[str] = []
    for step in path:
        if isinstance(step, int):
            parts[-1] = f"[[{parts[-1]}]] {step + 1}"
        else:
            parts.append(step)
    return "".join(f"{part}: " for part in parts)


def _keys_at(path: Sequence[int | str], model: type[ConfigModel]) -> list[str]:
    for step in path:
        if step in model.model_fields:
            model = next(_tables_in(model.model_fields[str(step)].annotation))
    return list(model.model_fields)


def _tables_in(annotation: Any) -> Iterator[type[ConfigModel]]:
    if isinstance(annotation, type) and issubclass(annotation, ConfigModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _tables_in(argument)
