"""The rules that every game must follow, and the error that names a broken one."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum
from itertools import pairwise

from engine import hangs
from engine.hangs import RulesHang
from engine.limits import OverLimit


class Rule(Enum):
    FACTS = "What a game declares is true"
    MESSAGES = "A game speaks in its own Setup, View, Event and Action"
    QUESTIONS = "A question can be answered, and lists each option once"
    ACCEPTS = "Every listed option is accepted"
    REFUSES = "Nothing but a listed option is accepted"
    JUDGES = "accept() gives the move of a legal Action, and refuses any other with a reason"
    FITS = "A setup, a view, a list of options and a seat's events each fit a message"
    ENDS = "Every match ends"
    OUTCOME = "An outcome ranks every seat, and a side wins or loses together"
    REPLAYS = "The same deal and answers give the same match"
    LOOKING = "Looking at a state does not change it"
    CLONES = "A clone plays on like its original, and shares nothing with it"
    NARRATES = "The narrator has words for every message"
    REMEMBERS = "A seat's own moves are among its events"
    IMAGINES = "An imagined state agrees with all that the seat was sent"
    DISGUISES = "A game with secrets can disguise them"
    ENCODES = "An encoding has an id for every option, and observes numbers from 0 to 1"
    SECRETS = "A seat learns only what it may know"


class Violation(AssertionError):
    """A game broke a rule of the conformance kit. The message says which, how and where."""

    def __init__(self, rule: Rule, detail: str) -> None:
        super().__init__(rule, detail)
        self._rule = rule
        self._detail = detail
        self._places: list[str] = []

    def __str__(self) -> str:
        where = f"\nWhere: {', '.join(self._places)}." if self._places else ""
        return f"Broken rule: {self._rule.value}.\n{self._detail}{where}"


def require(holds: object, rule: Rule, detail: str) -> None:
    if not holds:
        raise Violation(rule, detail)


def require_type(value: object, kind: type, rule: Rule, what: str) -> None:
    if not isinstance(value, kind):
        given = "None" if value is None else type(value).__name__
        raise Violation(rule, f"{what} must be of type {kind.__name__}, not {given}.")


@contextmanager
def blame(rule: Rule, doing: str) -> Iterator[None]:
    """Turns an exception in the game's code into a violation of the rule."""
    try:
        yield
    except Violation:
        raise
    except OverLimit as error:
        raise Violation(Rule.FITS, str(error)) from None
    except RulesHang as error:
        raise Violation(Rule.ENDS, f"{doing} took over {hangs.MAX_CALL_SECONDS:g} s.") from error
    except Exception as error:
        raise Violation(rule, f"{doing} raised {error!r}.") from error


@contextmanager
def blame_the_rest() -> Iterator[None]:
    """Like `blame`, for an exception that no check expected. The traceback names the method."""
    try:
        yield
    except Violation:
        raise
    except Exception as error:
        culprit = unnamed = "Using what the game gave"
        for (caller, _), (called, _) in pairwise(traceback.walk_tb(error.__traceback__)):
            if caller.f_globals.get("__package__") == __package__:
                ours = called.f_globals.get("__package__") == __package__
                culprit = unnamed if ours else f"{called.f_code.co_name}()"
        raise Violation(Rule.FACTS, f"{culprit} raised {error!r}.") from error


@contextmanager
def at(place: str) -> Iterator[None]:
    """Adds this place to the location of any violation."""
    try:
        yield
    except Violation as violation:
        violation._places.insert(0, place)
        raise
