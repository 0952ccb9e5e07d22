"""Reads a TOML file that a person wrote into a pydantic model, with errors they can act on."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from arena.config.toml_limits import check_limits
from engine.errors import BadInput, unknown_name_error
from leaderboards.files.encoding import decode_text
from leaderboards.output.escape import strip_control

MAX_BYTES = 1 << 20
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "latin-1"),
)
"""A guess among more code pages could rename a bot or a competition that is already stored."""
_MAX_LINE = 100
_ADVICE = (
    ("Unescaped|Invalid hex|Escaped", "Write a path with / or in 'single quotes'."),
    (
        "Expected newline",
        'A line has one key and one value. Put text, or a number with a unit, in "quotes".',
    ),
    ("Invalid value", 'A value is missing or wrong. Put text in "straight quotes".'),
    (r"Unterminated string|Illegal character '\\n'", "The quotes around a text are not closed."),
    ("Unclosed array", "A list lacks a comma or its closing ], here or in the line before."),
    ("Expected '='", "Write a setting as: key = value"),
    ("Cannot overwrite", "This key has a value already. Remove one of the two."),
    ("Cannot declare", "This table already has keys above. Move them all below this line."),
)
"""For each way in which tomllib's message begins, what to say in its place."""


class ConfigModel(BaseModel):
    """A table of a TOML file. A key that it doesn't know is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


T = TypeVar("T", bound=ConfigModel)


def read_toml(path: Path, model: type[T]) -> T:
    return validate(read_values(path), model, str(path))


def parse_toml(data: bytes, model: type[T], source: str) -> T:
    return validate(parse_values(data, source), model, source)


def read_values(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise BadInput(f'Cannot read "{path}": {error.strerror}.') from None
    return parse_values(data, str(path))


def parse_values(data: bytes, source: str) -> dict[str, Any]:
    if len(data) > MAX_BYTES:
        raise BadInput(f"{source} is over the limit of 1 MiB for a TOML file.")
    text = decode(data, source)
    check_limits(text, source)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise BadInput(f"{source} is not valid TOML{_explain_syntax(error, text)}") from None


def _explain_syntax(error: tomllib.TOMLDecodeError, text: str) -> str:
    """Says where the mistake is, shows that line, and says how such a mistake is usually mended."""
    problem, _, place = str(error).rpartition(" (at ")
    lines = text.rstrip().split("\n")
    found = re.match(r"line (\d+)", place)
    number = min(int(found[1]), len(lines)) if found else len(lines)
    line = strip_control(lines[number - 1].strip()[:_MAX_LINE])
    advice = next((words for start, words in _ADVICE if re.match(start, problem)), f"{problem}.")
    return f" in line {number}, which is `{line}`. {advice}"


def validate(values: dict[str, Any], model: type[T], source: str, context: object = None) -> T:
    try:
        return model.model_validate(values, context=context)
    except ValidationError as error:
        raise BadInput(f"{source}: {explain_error(first_error(error), model)}") from None


def first_error(errors: ValidationError) -> ErrorDetails:
    """A misspelt key is also a missing one, and the spelling is the more useful to report."""
    return min(errors.errors(), key=lambda error: error["type"] != "extra_forbidden")


def decode(data: bytes, source: str) -> str:
    """Returns the file's text with Unix line ends."""
    try:
        text = decode_text(data, source, among=_ENCODINGS)
    except UnicodeError:
        raise BadInput(f"{source} is not text. Save it as UTF-8.") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def explain_error(error: ErrorDetails, model: type[ConfigModel]) -> str:
    *path, key = error["loc"] or [""]
    if error["type"] == "extra_forbidden":
        if path[-1:] == [key]:
            return f'{_place(path)}Inside this table, write each key without "{key}." before it.'
        if path and key in model.model_fields:
            return (
                f'{_place(path)}"{key}" is not a key of this table. Move it above the first table.'
            )
        if not path and (tables := _tables_with(str(key), model)):
            return f'There is no key "{key}" at the top. Move it to {" or ".join(tables)}.'
        return _place(path) + str(unknown_name_error("key", str(key), _keys_at(path, model)))
    if error["type"] == "missing":
        return f'{_place(path)}The key "{key}" is missing.'
    if isinstance(key, int) and isinstance(error["input"], str):  # A list of words has no tables.
        return f"{_place(path)}Item {key + 1}: {describe_problem(error)}"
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


def _tables_with(key: str, model: type[ConfigModel]) -> list[str]:
    return [
        f"[{name}]"
        for name, field in model.model_fields.items()
        if get_origin(field.annotation) is not tuple
        and any(key in table.model_fields for table in _tables_in(field.annotation))
    ]


def _tables_in(annotation: Any) -> Iterator[type[ConfigModel]]:
    if isinstance(annotation, type) and issubclass(annotation, ConfigModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _tables_in(argument)
