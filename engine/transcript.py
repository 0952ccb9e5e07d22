"""Describes a match in words, using its game's narrator."""

from collections.abc import Collection, Iterator
from typing import Any

from engine.replay import Replay
from engine.state import Outcome, State, seen_indexes


def narrate(replay: Replay, seat: int | None = None) -> Iterator[str]:
    """A line for each event that the seat saw (all events for None). Secret ones are marked."""
    return narrate_events(replay.play().state, seat)


def narrate_events(state: State[Any], seat: int | None = None, since: int = 0) -> Iterator[str]:
    """Like `narrate`, for a match that may not be over. It starts at `state.log[since]`."""
    game = state.board.game
    setups = list(map(state.setup, range(state.board.seats)))
    for index in seen_indexes(state, seat, since):
        data, audience = state.log[index]
        witness = min(audience or [0]) if seat is None else seat
        sentence = game.narrator.event(setups[witness], game.decode("Event", data))
        secret = audience is not None and len(set(audience)) < state.board.seats
        yield f"[seen by {_seats(audience or ())}] {sentence}" if secret else sentence


def describe_outcome(outcome: Outcome) -> str:
    """Who won and after how long, and the scores if the game has any."""
    length = f"after {outcome.turns} turn{'s' * (outcome.turns != 1)}"
    winners: dict[str, list[int]] = {}
    for seat, (side, rank) in enumerate(zip(outcome.sides, outcome.ranks, strict=True)):
        if rank == min(outcome.ranks):
            winners.setdefault(side, []).append(seat)
    if len(set(outcome.ranks)) == 1:
        verdict = f"A draw {length}."
    else:
        held = {side: _seats(seats) for side, seats in winners.items()}
        names = _listed([side if side == by else f"{side} ({by})" for side, by in held.items()])
        verdict = f"Won by {names} {length}."
    if len(set(outcome.ranks)) > 2:
        verdict += f" Ranks by seat: {', '.join(map(str, outcome.ranks))}."
    if outcome.scores is not None:
        verdict += f" Scores by seat: {', '.join(f'{score:.10g}' for score in outcome.scores)}."
    return verdict


def _seats(seats: Collection[int]) -> str:
    if not seats:
        return "no one"
    return f"seat{'s' * (len(seats) > 1)} {_listed([str(seat) for seat in sorted(seats)])}"


def _listed(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
