"""Reads the code examples out of a page of the docs."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
_BLOCK = re.compile(r"^(?:<!-- from (\S+) -->\n)?```(\w+)\n(.*?)^```$", re.M | re.S)


def _blocks(page):
    return _BLOCK.findall((ROOT / "docs" / page).read_text(encoding="utf-8"))


def code_blocks(page, language):
    return [code for _, kind, code in _blocks(page) if kind == language]


def excerpts(page):
    """Each block under a comment `<!-- from PATH -->`, with that file."""
    return [(ROOT / source, code) for source, _, code in _blocks(page) if source]


def run_examples(page):
    """Runs the page's other Python blocks as one program, and gives the names that it made."""
    names = {"__name__": page}
    for source, language, code in _blocks(page):
        if language == "python" and not source:
            exec(compile(code, page, "exec"), names)
    return names
