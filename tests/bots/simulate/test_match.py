import pytest

from bots import Bot
from bots.builtin import find
from bots.builtin.random import Random
from bots.simulate import play
from engine.catalog import find_game, game_ids
from engine.conformance.metadata import boards
from engine.errors import BadInput

pytestmark = pytest.mark.usefixtures("boxes")


def test_a_bot_is_loaded_once_and_then_started_asked_and_ended_in_each_match():
    calls = []

    class Diarist(Bot):
        @classmethod
        def load(cls):
            calls.append("load")

        def start(self):
            calls.append(f"start {self.seat.number}")

        @classmethod
        def decide_many(cls, turns):
            calls.append("decide")
            return [turn.random_answer() for _, turn in turns]

        def end(self, result):
            calls.append(f"end {result.side}")

    for seed in range(2):
        play("boxes:turns=2", [Random, Diarist], seed)
    assert calls == ["load", *["start 1", "decide", "decide", "end second"] * 2]


def test_a_bot_for_each_side_fills_all_of_its_seats():
    every = (board for game in game_ids() for board in boards(find_game(game)))
    board = next(board for board in every if len(board.slots) < board.seats)
    seats = []

    class Present(Random):
        def start(self):
            seats.append(self.seat.number)

    play(board.name, [Random] * (len(board.slots) - 1) + [Present], 1)
    assert tuple(seats) == board.slots[-1]


def test_the_seed_decides_the_match():
    outcomes = [str(play("boxes", [Random, Random], seed % 10)) for seed in range(20)]
    assert outcomes[:10] == outcomes[10:]
    assert len(set(outcomes)) > 1


def test_the_wrong_number_of_bots_is_refused():
    with pytest.raises(BadInput, match="boxes needs 2 bots for its seats, not 1"):
        play("boxes", [Random], 1)


def test_a_built_in_may_be_given_by_name():
    by_name = play("higgins", [Random, "greedy"], 1)
    assert by_name == play("higgins", ["random", find("greedy", "higgins")], 1)
    assert by_name != play("higgins", [Random, Random], 1)


@pytest.mark.parametrize(
    ("bot", "words"),
    [
        ("greedy", 'no built-in boxes bot "greedy".* The choices are: random, search'),
        (Random(), r"Give the class Random, not Random\(\)"),
        (dict, "A bot is a subclass of bots.Bot or the name of a built-in, not <class 'dict'>"),
        (None, "not None"),
    ],
)
def test_what_is_no_bot_is_refused(bot, words):
    with pytest.raises(BadInput, match=words):
        play("boxes", [Random, bot], 1)
