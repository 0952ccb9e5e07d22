import runpy
from pathlib import Path

import pytest
from dragnet import GAME
from dragnet.dragnet_pb2 import Dragnet
from dragnet.rules import BAGS, UNITS, WIDTH, DragnetState

from bots.simulate import Simulation, play
from engine import Board, Chance, IllegalAction
from engine.conformance import check

Chaser = runpy.run_path(str(Path(__file__).parents[1] / "chaser.py"))["Chaser"]
STAY, NORTH, EAST, SOUTH, WEST = Dragnet.Direction.values()


def after_one_turn(cop, robber, bag):
    """Unit 0 of each side is given as its cell and its direction. The rest are far away."""
    state = DragnetState(Board(GAME, 2, {"turns": 1}), Chance(b"deal"))
    state.cops = [cop[0], *[500] * (UNITS - 1)]
    state.robbers = [robber[0], *[600] * (UNITS - 1)]
    state.bags = [bag, *[700] * (BAGS - 1)]
    actions = [Dragnet.Action(orders=[{"direction": way}]) for _, way in (cop, robber)]
    state.play([[state.accept(seat, action)] for seat, action in enumerate(actions)])
    return state


def test_the_game_passes_the_conformance_kit():
    assert check(GAME, matches=1) is None


def test_a_robber_who_meets_a_cop_is_arrested_and_steals_nothing():
    state = after_one_turn(cop=(0, EAST), robber=(2, WEST), bag=1)
    assert (state.points, state.arrests, state.bags[0]) == ([3, 0], [1], 1)
    assert state.robbers[0] != 1
    assert (state.outcome.ranks, state.outcome.scores) == ((1, 2), (3, -3))


def test_a_robber_who_swaps_cells_with_a_cop_is_free_and_steals_the_bag():
    state = after_one_turn(cop=(0, SOUTH), robber=(WIDTH, NORTH), bag=0)
    assert (state.points, state.robbers[0], state.outcome.ranks) == ([0, 1], 0, (2, 1))
    assert state.bags[0] != 0


def test_a_unit_at_the_edge_and_a_unit_with_no_order_stay():
    state = after_one_turn(cop=(WIDTH - 1, EAST), robber=(0, NORTH), bag=5)
    assert (state.cops[:2], state.robbers[:2]) == ([WIDTH - 1, 500], [0, 600])
    assert state.outcome.ranks == (1, 1)


@pytest.mark.parametrize(
    ("orders", "reason"),
    [
        ([{"unit": 50}], "there is no unit 50, only 0 to 49"),
        ([{"unit": 7, "direction": EAST}, {"unit": 7}], "unit 7 has two orders"),
        ([{"unit": 1, "direction": 5}], "unit 1 has the unknown direction 5"),
    ],
)
def test_a_bad_order_is_refused_with_the_reason(orders, reason):
    state = DragnetState(Board(GAME, 2), Chance(b"deal"))
    with pytest.raises(IllegalAction, match=reason):
        state.accept(0, Dragnet.Action(orders=orders))


def test_200_turns_are_200_decisions_a_seat():
    simulation, seats = Simulation("dragnet"), []
    turn = simulation.reset(1)
    while turn is not None:
        seats.append(turn.seat.number)
        turn = simulation.step(0)
    assert seats == [0, 1] * 200


@pytest.mark.parametrize("seat", [0, 1])
def test_the_bot_beats_random_on_either_side(seat):
    bots = [Chaser, "random"] if seat == 0 else ["random", Chaser]
    assert min(play("dragnet:turns=30", bots, seed).scores[seat] for seed in range(5)) > 100
