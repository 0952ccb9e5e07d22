"""Writes out a whole match, decision by decision, so that a change of rules shows as a diff."""

from collections.abc import Iterator
from textwrap import indent
from typing import Any

from engine.match import Answer, Match
from engine.replay import Replay
from engine.state import State
from engine.transcript import describe_outcome, narrate_events

_OPTIONS_SHOWN = 8


def playthrough(replay: Replay) -> Iterator[str]:
    """The lines: each decision and event, each seat's first view, and the end."""
    board = replay.board
    match = Match(board, replay.deal)
    yield f"Board {board}, deal {replay.deal.hex()}"
    yield f"Roles: {', '.join(match.state.role(seat) for seat in range(board.seats))}"
    told = 0
    shown: set[int] = set()
    for seat, answer in replay.answers(match):
        yield from narrate_events(match.state, since=told)
        told = len(match.state.log)
        if seat not in shown:
            shown.add(seat)
            yield from _position(match.state, seat, f"Seat {seat} sees, at its first decision:")
        yield from _decision(match, seat, answer)
    yield from narrate_events(match.state, since=told)
    yield from _position(match.state, None, "At the end, with everything open:")
    assert match.state.outcome is not None
    yield describe_outcome(match.state.outcome)


def _decision(match: Match, seat: int, answer: Answer) -> Iterator[str]:
    game, setup = match.board.game, match.state.setup(seat)

    def describe(action: bytes) -> str:
        return game.narrator.action(setup, game.decode("Action", action))

    words = list(map(describe, match.options(seat)))
    chosen = [describe(answer)] if isinstance(answer, bytes) else [words[i] for i in answer]
    more = f" | and {len(words) - _OPTIONS_SHOWN} more" * (len(words) > _OPTIONS_SHOWN)
    more += " | or any other action" * match.waiting[seat].open
    yield f"  ? seat {seat}: {' | '.join(words[:_OPTIONS_SHOWN])}{more}"
    yield f"  > {'; '.join(chosen)}"


def _position(state: State[Any], seat: int | None, title: str) -> Iterator[str]:
    text = state.board.game.narrator.view(state.setup(seat or 0), state.view(seat))
    yield from ["", title, *(line.rstrip() for line in indent(text, "    ").splitlines()), ""]
