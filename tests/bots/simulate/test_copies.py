import copy
import pickle
from itertools import islice

import pytest

from bots.simulate import Simulation, imagine
from engine.catalog import find_game, game_ids
from engine.conformance.metadata import boards

BOARDS = [boards(find_game(game))[-1].name for game in game_ids()] + ["openspiel.kuhn_poker"]


def unpickled(simulation):
    return pickle.loads(pickle.dumps(simulation))


each_kind_of_copy = pytest.mark.parametrize("copy_of", [Simulation.clone, unpickled])


def play_on(simulation):
    """Yields all that each turn shows, and then the results."""
    while turn := simulation.turn:
        yield turn.seat.number, turn.view, turn.events, turn._history(), turn.options, turn.seed
        simulation.step(turn.random_answer())
    yield [(result.ranks, result.scores, result.events) for result in simulation.results]


def after(steps, board, **arguments):
    simulation = Simulation(board, **arguments)
    simulation.reset(1)
    list(islice(play_on(simulation), steps + 1))
    return simulation


def start_of(simulation):
    return list(islice(play_on(simulation), 40))


@each_kind_of_copy
@pytest.mark.parametrize("steps", [1, 6])
@pytest.mark.parametrize("board", BOARDS)
def test_a_copy_plays_on_like_its_original_and_leaves_it_alone(board, steps, copy_of):
    simulation = after(steps, board)
    twin = copy_of(simulation)
    assert start_of(twin) == start_of(simulation) == start_of(after(steps, board))


@each_kind_of_copy
def test_a_copy_keeps_a_plan_that_is_not_shown_yet(copy_of):
    simulation = after(1, "abcs")
    assert (simulation.turn.seat.number, simulation.turn.view.turn) == (1, 1)
    twin = copy_of(simulation)
    assert list(play_on(twin)) == list(play_on(simulation))


@each_kind_of_copy
def test_an_imagined_match_can_be_copied_after_the_real_one_has_moved_on(copy_of):
    real = after(12, "departed")
    world = imagine(real.turn, seed=3)
    world.step(0)
    start_of(real)
    twin = copy_of(world)
    assert twin.reveal() == world.reveal()
    assert start_of(twin) == start_of(world)


@each_kind_of_copy
@pytest.mark.parametrize("board", ["abcs", "higgins", "departed"])
def test_the_opponents_of_a_copy_play_as_before(board, copy_of):
    simulation = after(3, board, opponents={1: "expert"})
    twin = copy_of(simulation)
    assert list(play_on(twin))[:-1] == list(play_on(simulation))[:-1]
    assert twin.outcome == simulation.outcome


@each_kind_of_copy
def test_a_simulation_can_be_copied_before_its_start_and_after_a_playout(copy_of):
    simulation = copy_of(Simulation("abcs", opponents={0: "greedy"}))
    assert simulation.reset(1).seat.number == 1
    outcome = simulation.play_out()
    twin = copy_of(simulation)
    assert (twin.turn, twin.outcome, twin.reveal()) == (None, outcome, simulation.reveal())


@pytest.mark.parametrize("copy_of", [copy.copy, copy.deepcopy])
def test_the_copy_module_makes_clones(copy_of):
    simulation = after(2, "higgins")
    before = simulation.reveal()
    copy_of(simulation).play_out()
    assert simulation.reveal() == before
