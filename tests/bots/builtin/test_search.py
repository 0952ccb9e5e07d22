import pytest

from bots.builtin.random import Random
from bots.builtin.search import Search
from bots.simulate import Simulation, play
from engine.catalog import find_game, game_ids
from engine.conformance.metadata import boards
from tests.support.boxes import BoxesState, variant


class OpenBoxes(BoxesState):
    """The coin can be seen, so that one plan is better than another."""

    steps = 0

    def view(self, seat):
        view = super().view(seat)
        view.coin = self.coin
        return view

    def redraw(self, seat, chance):
        pass

    def play(self, answers):
        OpenBoxes.steps += 1
        super().play(answers)


OPEN_BOXES = variant(OpenBoxes)


@pytest.fixture
def open_boxes(install):
    install(boxes=f"{__name__}:OPEN_BOXES")


def turn_after(board, answers, seed=0):
    simulation = Simulation(board)
    turn = simulation.reset(seed)
    for answer in answers:
        turn = simulation.step(answer)
    return turn


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("columns", "best"),
    [pytest.param([2, 5, 2, 5, 2, 5], 2, id="win"), pytest.param([2, 5, 2, 6, 2], 2, id="block")],
)
def test_search_takes_a_win_and_blocks_one(columns, best, seed):
    assert Search().decide(turn_after("connect-four", columns, seed)) == [best]


@pytest.mark.parametrize("box", range(4))
def test_search_finds_a_good_plan(open_boxes, box):
    assert box in Search().decide(turn_after("boxes", [box]))


def test_search_beats_random_from_either_seat():
    first = [play("connect-four", [Search, Random], seed).ranks[0] for seed in range(5)]
    second = [play("connect-four", [Random, Search], seed).ranks[1] for seed in range(5)]
    assert first + second == [1] * 10


def test_the_same_turn_gets_the_same_answer(boxes):
    answers = [Search().decide(turn_after("boxes", [0], seed % 6)) for seed in range(12)]
    assert answers[:6] == answers[6:]
    assert len(set(map(tuple, answers))) > 1


@pytest.mark.parametrize("budget", [500, 5000])
def test_the_budget_bounds_the_work(open_boxes, monkeypatch, budget):
    monkeypatch.setenv("ARENA_PARAM_BUDGET", str(budget))
    turn = turn_after("boxes", [])
    monkeypatch.setattr(OpenBoxes, "steps", 0)
    Search().decide(turn)
    assert budget / 5 < OpenBoxes.steps < budget


@pytest.mark.parametrize("budget", [0, 300])
@pytest.mark.parametrize("game", game_ids())
def test_search_finishes_a_match_of_every_game_on_any_budget(monkeypatch, game, budget):
    monkeypatch.setenv("ARENA_PARAM_BUDGET", str(budget))
    board = boards(find_game(game))[-1]
    assert min(play(board.name, [Search] + [Random] * (len(board.slots) - 1), 1).ranks) == 1
