import pickle
import subprocess
import sys
from collections import Counter

import pytest

from bots.simulate import Simulation, imagine
from engine.catalog import find_game, game_ids
from engine.chance import deal_from_seed
from engine.conformance.metadata import boards
from engine.errors import BadInput
from engine.match import Match
from tests.support.boxes import BOARD, Boxes

pytestmark = pytest.mark.usefixtures("boxes")
BOARDS = [boards(find_game(game))[-1].name for game in game_ids()]


def known_to(turn):
    seat = turn.seat
    facts = seat.board, seat.number, seat.role, seat.setup
    return facts, turn.view, turn.events, turn.history, turn.options, turn.picks, turn.limits


def random_turns(simulation, turn):
    while turn:
        yield turn
        turn = simulation.step(turn.random_answer())


def seeking(seed, box=0):
    """Seat 1's first turn, after seat 0 has hidden the coin."""
    simulation = Simulation("boxes")
    simulation.reset(seed)
    return simulation, simulation.step(box)


def test_a_seed_gives_the_deal_that_a_single_match_has():
    simulation, match = Simulation("boxes"), Match(BOARD, deal_from_seed("abc"))
    assert simulation.reset("abc").seed == next(match.seeds(0))
    assert simulation.reveal() == match.state.view(None)


def test_without_a_seed_each_match_has_a_new_deal():
    simulation = Simulation("boxes")
    assert simulation.reset().seed != simulation.reset().seed


def test_a_reset_leaves_nothing_of_the_match_before():
    simulation = Simulation("boxes")
    first = list(map(known_to, random_turns(simulation, simulation.reset(1))))
    assert [result.rank for result in simulation.results] == simulation.outcome.ranks
    turn = simulation.reset(1)
    assert (simulation.outcome, simulation.results) == (None, [])
    assert list(map(known_to, random_turns(simulation, turn))) == first


def test_an_illegal_answer_changes_nothing():
    simulation, turn = seeking(1)
    with pytest.raises(ValueError, match="limit is 1"):
        simulation.step([1, 1])
    assert simulation.turn is turn
    assert simulation.step([0, 0]).view.points == [0, 1]


def test_a_step_with_no_turn_waiting_says_to_reset():
    simulation = Simulation("boxes")
    for misuse in (lambda: simulation.step(0), simulation.play_out, simulation.reveal):
        with pytest.raises(RuntimeError, match="reset"):
            misuse()
    simulation.reset(1)
    assert simulation.play_out() is simulation.outcome
    with pytest.raises(RuntimeError, match="reset"):
        simulation.step(0)


def test_an_unknown_board_is_bad_input():
    with pytest.raises(BadInput, match='Did you mean "boxes"'):
        Simulation("boxs")


@pytest.mark.parametrize("board", BOARDS)
def test_an_imagined_match_starts_at_the_same_turn_and_can_be_played_out(board):
    simulation = Simulation(board)
    turns = list(random_turns(simulation, simulation.reset(1)))
    assert turns
    for turn in [*turns[:3], *turns[3::10]]:
        world = imagine(turn)
        assert known_to(world.turn) == known_to(turn)
        world.step(turn.random_answer())
        assert min(world.play_out().ranks) == 1


def test_an_imagined_match_owes_nothing_to_the_real_secrets_or_deal():
    by_sight = {}
    for seed in range(30):
        simulation, turn = seeking(seed, box=seed % 4)
        world = imagine(turn, seed=0)
        future = world.reveal(), world.turn.seed, world.play_out()
        by_sight.setdefault(str(known_to(turn)), []).append((str(simulation.reveal()), str(future)))
    for alike in by_sight.values():
        assert len({future for _, future in alike}) == 1
    assert any(len({real for real, _ in alike}) > 1 for alike in by_sight.values())


def test_the_real_seed_does_not_imagine_the_real_luck():
    same = Counter()
    for seed in range(60):
        simulation = Simulation("boxes")
        world = imagine(simulation.reset(seed), seed)
        same[simulation.step(0).seed == world.step(0).seed] += 1
    assert same == {False: 60}


def test_each_call_imagines_another_world_and_the_same_turn_the_same_ones():
    def coins():
        _, turn = seeking(1)
        return [imagine(turn).reveal().coin for _ in range(40)]

    assert set(coins()) == {1, 2, 3, 4}
    assert coins() == coins()


def test_playing_in_an_imagined_match_leaves_the_real_one_alone():
    simulation, turn = seeking(1)
    before = known_to(turn), simulation.reveal()
    world = imagine(turn)
    later = world.step([0, 0])
    assert later.history == turn.history + later.events
    assert (known_to(turn), simulation.reveal()) == before
    assert len(simulation.step([0, 0]).history) == len(later.history)


def test_what_a_bot_does_to_its_view_does_not_reach_the_imagined_match():
    _, turn = seeking(1)
    turn.view.CopyFrom(Boxes.View(turn=3))
    assert imagine(turn).turn.view.turn == 0


def test_simulating_imports_neither_grpc_nor_ray():
    code = (
        f"import sys, bots.simulate; bots.simulate.Simulation({BOARDS[0]!r}).reset(1);"
        "print({'grpc', 'ray', 'arena'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_pickle_is_refused_under_other_rules(install):
    install(boxes="tests.support.boxes:GAME")
    saved = pickle.dumps(Simulation("boxes"))
    (install(boxes="newer:GAME") / "newer.py").write_text(
        "from tests.support.boxes import variant\nGAME = variant(rules_version=2)\n"
    )
    with pytest.raises(ValueError, match="pickled under other rules of boxes"):
        pickle.loads(saved)
