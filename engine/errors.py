"""Errors whose message tells the user the cause and the fix."""

from collections.abc import Iterable
from difflib import get_close_matches


class BadInput(ValueError):
    """The user asked for something that can't be done. Commands exit with status 2."""


class ArenaError(RuntimeError):
    """A failure that is caused neither by the user's input nor by a bot. The exit status is 1."""


def unknown_name_error(kind: str, name: str, valid: Iterable[str]) -> BadInput:
    """Returns the error for an unknown name. It suggests the most similar valid name."""
    names = sorted(valid)
    if not names:
        return BadInput(f'There is no {kind} "{name}". There are none to choose from.')
    by_folded = {known.casefold(): known for known in names}
    few = len(names) <= 20
    # If the message lists all the names, it suggests one only when that is a close match.
    near = get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.55 if few else 0)
    guess = f' Did you mean "{by_folded[near[0]]}"?' if near else ""
    choices = f" The choices are: {', '.join(names)}." if few and len(names) > len(near) else ""
    return BadInput(f'There is no {kind} "{name}".{guess}{choices}')
