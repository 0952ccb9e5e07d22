import pytest

from bots import Bot
from bots.simulate import Simulation, play
from engine.errors import BadInput


class First(Bot):
    def decide(self, turn):
        return 0


def test_a_seated_built_in_plays_its_seat_as_it_does_in_a_whole_match():
    simulation = Simulation("higgins:seats=3", opponents={0: "expert"})
    turn, seats = simulation.reset(4), set()
    while turn:
        seats.add(turn.seat.number)
        turn = simulation.step(0)
    assert seats == {1, 2}
    assert simulation.outcome == play("higgins:seats=3", ["expert", First], seed=4)


@pytest.mark.parametrize(
    ("opponents", "message"),
    [
        ({2: "greedy"}, "has the seats 0 to 1"),
        (["greedy"], "Give the opponents by seat"),
        ({0: "gredy"}, 'Did you mean "greedy"'),
    ],
)
def test_a_wrong_opponent_is_refused_with_the_fix(opponents, message):
    with pytest.raises(BadInput, match=message):
        Simulation("higgins", opponents)
