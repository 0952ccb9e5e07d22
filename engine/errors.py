"""Errors whose message is a sentence for the user, naming the cause and the cure."""

from collections.abc import Iterable
from difflib import get_close_matches


class BadInput(ValueError):
    """The user asked for something that can't be done. Commands exit with status 2."""


class ArenaError(RuntimeError):
    """Something went wrong that is neither the user's input nor a bot's fault. Status 1."""


def unknown_name_error(kind: str, name: str, valid: Iterable[str]) -> BadInput:
    """The error for a name that is none of the valid ones, with the nearest of them."""
    names = sorted(valid)
    if not names:
        return BadInput(f'There is no {kind} "{name}", nor any other.')
    by_folded = {each.casefold(): each for each in names}
    few = len(names) <= 20
    # Where all can be listed, a wild guess would only mislead.
    near = get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.55 if few else 0)
    guess = f' Did you mean "{by_folded[near[0]]}"?' if near else ""
    choices = f" The choices are: {', '.join(names)}." if few and len(names) > len(near) else ""
    return BadInput(f'There is no {kind} "{name}".{guess}{choices}')
