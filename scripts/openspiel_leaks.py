"""Searches OpenSpiel's games for leaks: python scripts/openspiel_leaks.py GAME [GAME ...]

It plays pairs of random matches that differ in one move or card of someone else. It prints the
fields of a seat's view that tell the two apart although another field never does. Read each with
the game's rules, since a field may rightly hold more than another.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from random import Random
from typing import Any

import pyspiel

_FIELDS = [
    f"{source}_{form}"
    for source, form in product(("observation", "information_state"), ("string", "tensor"))
]
_LENGTHS = 1, 2, 3, 5, 12, 30

Moves = dict[int, list[int | None]]
"""The moves of each player, and of chance. None stands for a random one."""
View = dict[str, Any]


def _play(
    game: Any, seat: int, plan: Moves, length: int, random: Random
) -> tuple[list[View], Moves]:
    """Follows the plan where it is legal, and returns the seat's views with all the moves."""
    state, kind = game.new_initial_state(), game.get_type()
    fields = [field for field in _FIELDS if getattr(kind, f"provides_{field}")]
    views: list[View] = []
    made: Moves = defaultdict(list)
    while not state.is_terminal() and len(views) < length:
        at_once, actions = state.is_simultaneous_node(), []
        for player in range(game.num_players()) if at_once else [state.current_player()]:
            if player == seat:
                views.append({field: getattr(state, field)(seat) for field in fields})
            legal = state.legal_actions(player) or [pyspiel.INVALID_ACTION]
            planned = next(iter(plan.get(player, [])[len(made[player]) :]), None)
            if player == seat and planned not in [None, *legal]:
                return views, made
            actions.append(planned if planned in legal else random.choice(legal))
            made[player].append(actions[-1])
        if at_once:
            state.apply_actions(actions)
        else:
            state.apply_action(actions[0])
    return views, made


def _pairs(game: Any, count: int) -> Iterator[Iterator[tuple[View, View]]]:
    random = Random(0)
    for _ in range(count):
        seat, length = random.randrange(game.num_players()), random.choice(_LENGTHS)
        views, plan = _play(game, seat, {}, length, random)
        if others := [moves for player, moves in plan.items() if player != seat and moves]:
            moves = random.choice(others)
            place = random.randrange(len(moves))
            if random.random() < 0.75:
                moves[place] = None
            else:  # As when a player tries a cell that the seat has taken.
                moves.insert(place, random.choice([None, *plan[seat]]))
            yield zip(views, _play(game, seat, plan, length, random)[0], strict=False)


def suspects(name: str, pairs: int = 1000) -> dict[tuple[str, str], tuple[Any, Any]]:
    """For a field that differed and one that had always agreed: the first one's two values."""
    found: dict[tuple[str, str], tuple[Any, Any]] = {}
    for views in _pairs(pyspiel.load_game(name), pairs):
        differing: set[str] = set()
        for one, other in views:
            now = {field for field in one if one[field] != other[field]}
            differing |= now
            for telling, silent in product(now, one.keys() - differing):
                found.setdefault((telling, silent), (one[telling], other[telling]))
    return found


def main() -> None:
    for name in sys.argv[1:]:
        for (telling, silent), (one, other) in sorted(suspects(name).items()):
            print(f"{name}: {telling} tells apart what {silent} does not")
            if isinstance(one, str):
                print(f"  {one!r}\n  {other!r}")
            else:
                print("  at", [index for index, value in enumerate(one) if value != other[index]])


if __name__ == "__main__":
    main()
