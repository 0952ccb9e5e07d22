"""Keeps other people's text harmless in a terminal, a Markdown table and a spreadsheet."""

import re

# Controls, line separators, lone surrogates, and the marks that reorder a line.
_UNPRINTABLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)
# An underscore inside a word has no meaning in Markdown, and names are full of them.
_MARKUP = re.compile(r"[\\`*\[\]<|~&$]|^>|^#(?=#*\s)|(?<![^\W_])_|_(?![^\W_])")
# Text that already has apostrophes in front gets one more, so that reading undoes writing.
_FORMULA = re.compile(r"'*\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")


def strip_control(text: str) -> str:
    """The text on one line, with what a terminal would act on spelled out, as in \\x1b."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def markdown(text: str) -> str:
    """The text as Markdown that shows it literally, in a table cell or out of one."""
    return _MARKUP.sub(r"\\\g<0>", strip_control(text))


def csv_cell(text: str) -> str:
    """The text as a value for `csv.writer` that no spreadsheet takes for a formula.

    CSV is often printed, so control characters are spelled out as well.
    """
    text = strip_control(text)
    return f"'{text}" if _FORMULA.match(text) else text


def from_csv_cell(cell: str) -> str:
    """The text that `csv_cell` protected."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
