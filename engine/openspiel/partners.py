"""Finds which seats of an OpenSpiel game are fixed partners. OpenSpiel does not declare that."""

from collections.abc import Hashable, Sequence
from typing import Any

import pyspiel

from engine.chance import Chance, deal_from_seed
from engine.openspiel.rules import draw_outcome

Slots = list[list[int]]

# The seating of stored matches depends on the result, so this method must never change.
_DECISIVE_MATCHES = 6
_MAX_MATCHES = 32


def group_seats(labels: Sequence[Hashable]) -> Slots:
    """The seats that have the same label, as one list for each label."""
    slots: dict[Hashable, list[int]] = {}
    for seat, label in enumerate(labels):
        slots.setdefault(label, []).append(seat)
    return list(slots.values())


def implied_slots(spiel_game: Any) -> Slots:
    """The partnerships that the returns imply, or else one slot for each seat.

    Seats are partners if they have equal returns in each of several seeded random matches that
    are not draws, and if that splits all the seats into sides of one size, two seats or more.
    """
    seats = spiel_game.num_players()
    alone = group_seats(range(seats))
    if seats < 4:
        return alone
    decisive: list[list[float]] = []
    for seed in range(_MAX_MATCHES):
        returns = _random_returns(spiel_game, Chance(deal_from_seed(seed)))
        if len(set(returns)) == 1:
            continue
        decisive.append(returns)
        slots = group_seats(list(zip(*decisive, strict=True)))
        sizes = set(map(len, slots))
        if 1 in sizes:
            return alone
        if len(decisive) == _DECISIVE_MATCHES:
            return slots if len(sizes) == 1 else alone
    return alone


def _random_returns(spiel_game: Any, chance: Chance) -> list[float]:
    state = spiel_game.new_initial_state()

    def random_action(seat: int) -> int:
        action: int = chance.choice("moves", state.legal_actions(seat) or [pyspiel.INVALID_ACTION])
        return action

    while not state.is_terminal():
        if state.is_chance_node():
            state.apply_action(draw_outcome(state, chance))
        elif state.is_simultaneous_node():
            state.apply_actions([random_action(seat) for seat in range(state.num_players())])
        else:
            state.apply_action(random_action(state.current_player()))
    return list(state.returns())
