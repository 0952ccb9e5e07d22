"""Errors whose message is a sentence for the user, naming the cause and the cure."""

from collections.abc import Iterable
from difflib import get_close_matches


class BadInput(ValueError):
    """The user asked for something that can't be done. Commands exit with status 2."""


class Failure(RuntimeError):
    """Something went wrong that is neither the user's input nor a bot's fault. Status 1."""


def unknown(kind: str, name: str, valid: Iterable[str]) -> BadInput:
    """The error for a name that is none of the valid ones, with the nearest of them."""
    names = sorted(valid)
    if not names:
        return BadInput(f'There is no {kind} "{name}", nor any other.')
    by_folded = {each.casefold(): each for each in names}
    nearest = by_folded[get_close_matches(name.casefold(), by_folded, n=1, cutoff=0)[0]]
    choices = f" The choices are: {', '.join(names)}." if 1 < len(names) <= 20 else ""
    return BadInput(f'There is no {kind} "{name}". Did you mean "{nearest}"?{choices}')
