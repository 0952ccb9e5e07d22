"""Which names a team may take. None may look like another team's, or like a bot's on the ladder.

Names are compared by their skeletons, as in Unicode Technical Standard 39. The `regex` library
classes the characters, because it knows those that are newer than Python, such as new emoji.
"""

from collections.abc import Iterable
from functools import cache
from unicodedata import normalize

import regex

from arena.competition.registry.records import REMOTE
from engine.errors import BadInput

MAX_LENGTH = 48

_SPACES = regex.compile(r"[\p{Zs}\u2800]+")  # U+2800 is the empty Braille cell.
_INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")
_NEEDED = r"[\p{Join_Control}\p{Variation_Selector}\U000e0020-\U000e007f]"
"""The invisible characters with which some scripts, emoji and flags are written."""
_STRAY = regex.compile(rf"(?!{_NEEDED}){_INVISIBLE.pattern}")
_UNPRINTABLE = regex.compile(r"[\p{Cc}\p{Cs}\p{Co}\p{Cn}\p{Zl}\p{Zp}\ufff9-\ufffb]")
_VISIBLE = regex.compile(r"[\p{L}\p{N}\p{P}\p{S}]")


def tidy(name: str) -> str:
    """Returns a name as it is stored: with plain, single spaces and one spelling of each accent."""
    return normalize("NFC", _SPACES.sub(" ", _STRAY.sub("", name)).strip(" "))


def checked(name: str) -> str:
    """Returns the tidy form of a name for a team, or refuses it."""
    tidied = tidy(name)
    if len(tidied) > MAX_LENGTH or _UNPRINTABLE.search(tidied) or not _VISIBLE.search(tidied):
        raise BadInput(f"The name {name[:80]!r} must be 1 to {MAX_LENGTH} printable characters.")
    forms = zip(_forms(tidied), _forms(REMOTE), strict=True)
    if any(form.endswith(suffix) for form, suffix in forms):
        raise BadInput(f'"{tidied}" is reserved for a bot on the ladder. Choose another name.')
    return tidied


class Names:
    """Names that are taken."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self._by_form: dict[tuple[int, str], str] = {}
        for name in names:
            self.add(name)

    def add(self, name: str) -> None:
        for form in enumerate(_forms(name)):
            self._by_form.setdefault(form, name)

    def like(self, name: str) -> str | None:
        """Returns a taken name that a reader could mistake for this one."""
        return next(filter(None, map(self._by_form.get, enumerate(_forms(name)))), None)


def _forms(name: str) -> tuple[str, str, str]:
    """Two names look alike if they have the same form in one of the three places.

    One form can't ignore both case and shape. "I" looks like "l", so Group I would be Group L.
    """
    seen = normalize("NFKD", tidy(_INVISIBLE.sub("", name)))
    in_latin = "".join(letter if letter.isascii() else _prototype(letter) for letter in seen)
    return seen.casefold(), "".join(map(_prototype, seen)), in_latin.casefold()


@cache
def _prototype(letter: str) -> str:
    """Returns what stands for all the characters that look like this one."""
    from confusable_homoglyphs.confusables import confusables_data as alike

    # The library lists each pair both ways, so the prototype is the one with the most pairs.
    group = [letter, *(other["c"] for other in alike.get(letter, ()))]
    prototype = min(group, key=lambda text: (-len(alike.get(text, ())), -len(text), text))
    return normalize("NFD", _INVISIBLE.sub("", prototype))
