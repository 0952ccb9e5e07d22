"""Limits on what a game gives the referee, so that it always fits a message and a stored match."""

from collections.abc import Sequence
from math import isfinite
from operator import itemgetter
from typing import Any

from engine.state import State, seen_by

MAX_PART_BYTES = 1 << 20
"""The limit on each of: a view, a list of options, and a seat's events in a whole match.

A bot that is restarted gets all three in one message with the setup and the schema, and a gRPC
client accepts 4 MiB by default.
"""
MAX_SETUP_BYTES = 1 << 19
FRAMING_BYTES = 4
"""The most that a message adds to each event and each option."""
MAX_OPTIONS = MAX_PART_BYTES // FRAMING_BYTES
_RANKS = frozenset(range(256))

_event = itemgetter(0)


class OverLimit(ValueError):
    """The game gave something that the referee can't send or store. The message is a sentence."""


def check_setup(seat: int, setup: bytes) -> None:
    _check(len(setup), f"The setup of seat {seat} takes", MAX_SETUP_BYTES)


def check_view(seat: int, view: bytes) -> None:
    _check(len(view), f"The view of seat {seat} takes")


def check_option_count(seat: int, count: int) -> None:
    """Refuses a list that is too long to fit, before any time is spent on encoding it."""
    if count > MAX_OPTIONS:
        raise OverLimit(
            f"Seat {seat} has {count:,} options, over the limit of {MAX_OPTIONS:,}. "
            "List a few of them in an open question."
        )


def check_options(seat: int, options: Sequence[bytes]) -> None:
    _check(_list_bytes(options), f"The {len(options):,} options of seat {seat} take")


def check_events(state: State[Any]) -> None:
    """Checks all the events that each seat has seen so far."""
    log = state.log
    if sum(map(len, map(_event, log))) + FRAMING_BYTES * len(log) > MAX_PART_BYTES:
        for seat in range(state.board.seats):
            _check(_list_bytes(seen_by(seat, log)), f"The events of seat {seat} in this match take")


def check_end(state: State[Any]) -> None:
    """Checks that a finished match can be reported to its seats, and stored."""
    check_events(state)
    game, seats, outcome = state.board.game, state.board.seats, state.outcome
    assert outcome is not None
    scores = outcome.ranks if outcome.scores is None else outcome.scores
    if not len(outcome.sides) == len(outcome.ranks) == len(scores) == seats:
        raise OverLimit(f"{outcome} needs an entry for each of {seats} seats.")
    if not (_RANKS.issuperset(outcome.ranks) and all(map(isfinite, scores))):
        raise OverLimit(f"{outcome} has a rank or a score that is not a valid number.")
    for seat, side in enumerate(outcome.sides):
        if side not in game.sides:
            raise OverLimit(f'The side "{side}" is not declared.')
        if state.role(seat) not in game.roles:
            raise OverLimit(f'The role "{state.role(seat)}" is not declared.')


def _list_bytes(items: Sequence[bytes]) -> int:
    return sum(map(len, items)) + FRAMING_BYTES * len(items)


def _check(size: int, subject: str, limit: int = MAX_PART_BYTES) -> None:
    if size > limit:
        raise OverLimit(f"{subject} {size:,} bytes, over the limit of {limit:,}.")
