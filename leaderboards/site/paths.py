"""The path of each page within a site."""

import re
from hashlib import blake2b

INDEX = "index.html"
MATCH_LIST = ".matches.html"
POINTS = "points/"
ANY = re.compile(r"index\.html|(assets|boards|bots|matches|pictures|points)/[a-z0-9_][a-z0-9_.-]*")
"""Matches every path that a site can have."""

_DEVICES = r"(?:con|prn|aux|nul|com\d|lpt\d)$"
_PLAIN = re.compile(rf"(?!{_DEVICES})[a-z0-9_]+(?:-[a-z0-9_]+)*")
_MAX_LENGTH = 40


def _stem(name: str) -> str:
    """A file name that no other name has, on any file system, and that a URL needn't escape."""
    if len(name) <= _MAX_LENGTH and _PLAIN.fullmatch(name):
        return name
    readable = "-".join(re.findall(r"[a-z0-9_]+", name.lower()))[:_MAX_LENGTH] or "_"
    digest = blake2b(name.encode("utf-8", "surrogatepass"), digest_size=8).hexdigest()
    return f"{readable}--{digest}"  # No plain name has two hyphens in a row.


def board(name: str, suffix: str = "html") -> str:
    return f"boards/{_stem(name)}.{suffix}"


def bot(name: str) -> str:
    return f"bots/{_stem(name)}.html"


def bot_matches(name: str) -> str:
    return f"bots/{_stem(name)}{MATCH_LIST}"


def points(team: str) -> str:
    return f"{POINTS}{_stem(team)}.html"


def match(id: str) -> str:
    return f"matches/{id}.html"


def match_id(path: str) -> str | None:
    found = re.fullmatch(r"matches/([0-9a-f-]+)\.html", path)
    return found[1] if found else None


def picture(game: str) -> str:
    return f"pictures/{_stem(game)}.js"


def asset(name: str) -> str:
    return f"assets/{name}"
