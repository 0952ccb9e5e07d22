"""The limits on a TOML file, which are checked before it is parsed.

The parser's time and memory grow with the square of a key's depth, so even a small file could
exhaust the machine. These checks take linear time, and real files stay far below them.
"""

import re

from engine.errors import BadInput

MAX_DEPTH = 32
"""For the parts of a dotted key, and for nested lists and tables."""
MAX_WORD = 200
"""For the characters of a number, or of a key that has no quotes."""
MAX_ITEMS = 100_000
"""For keys, parts of keys and values together."""

# A missing closing quote still matches, so that no text is scanned twice.
_STRING_OR_COMMENT = "|".join(
    [
        r'"""(?:\\.|[^"\\]|"(?!""))*+"{0,5}',
        r"'''(?:[^']|'(?!''))*+'{0,5}",
        r'"(?:\\.|[^"\\\n])*+"?',
        r"'[^'\n]*+'?",
        r"#[^\n]*",
    ]
)
_TOKEN = re.compile(rf"{_STRING_OR_COMMENT}|(?P<word>[\w+:-]+)|(?P<mark>[][{{}}.=,\n])", re.DOTALL)


def check_limits(text: str, source: str) -> None:
    items = nesting = dots = 0
    for token in _TOKEN.finditer(text):
        mark = token["mark"]
        if mark:
            nesting += (mark in "[{") - (mark in "]}")
            dots = dots + 1 if mark == "." else 0
        items += mark in ("[", "{") if mark else not token[0].startswith("#")
        if items > MAX_ITEMS:
            problem = f"The file has over {MAX_ITEMS:,} keys and values"
        elif nesting > MAX_DEPTH or dots >= MAX_DEPTH:
            problem = f"This is nested too deeply. The limit is {MAX_DEPTH} levels"
        elif len(token["word"] or "") > MAX_WORD:
            problem = f"A number or a key is over the limit of {MAX_WORD} characters"
        else:
            continue
        raise BadInput(f"{source}: {_place(text[: token.start()])}: {problem}.")


def _place(before: str) -> str:
    """Names the last line of the text, and its key if it has one."""
    line = before.count("\n") + 1
    key = re.match(r"\s*([\w.-]{1,80})\s*=", before.rpartition("\n")[2])
    return f"line {line}: {key[1]}" if key else f"line {line}"
