import runpy
from collections import Counter

import numpy
import pytest

from arena.devtools import scaffold
from bots.builtin.random import Random
from bots.simulate import play
from engine.catalog import find_game, game_ids, parse_board

HEAVY = """
import os

import numpy

from bots import Bot


def note(what):
    with open({diary!r}, "a") as diary:
        print(what, os.getpid(), file=diary)


class Heavy(Bot):
    @classmethod
    def load(cls):
        assert numpy.__version__ == "2.2.6"
        cls.weights = numpy.load("weights.npy")
        note("load")

    def start(self):
        note("match")

    def decide(self, turn):
        assert self.weights[-1] == 1
        return turn.random_answer()


Heavy.run()
"""


def starter(folder, game):
    scaffold.write(folder, "python", game)
    return runpy.run_path(str(folder / "bot.py"))["Mine"]


@pytest.mark.parametrize("game", game_ids(outside=False))
def test_choosing_by_score_is_legal_and_follows_from_the_seeds(tmp_path, game):
    bots = [starter(tmp_path, find_game(game))] * parse_board(game).seats
    outcomes = [play(game, bots, seed) for seed in range(3)]
    assert [play(game, bots, seed) for seed in range(3)] == outcomes


def test_the_worked_example_wins_more_than_random_play_on_either_side(tmp_path):
    game = scaffold.default_game()
    # Only wins that are earned count. Against random robbers any inspector outlasts the rounds.
    mine, board = starter(tmp_path, game), parse_board(f"{game.id}:no_draws=false")

    def wins(bot, slot):
        bots = [bot if seat in slot else Random for seat in range(board.seats)]
        results = [play(board.name, bots, seed).ranks for seed in range(40)]
        return sum(ranks[slot[0]] < max(ranks) for ranks in results)

    for slot in board.slots:
        assert wins(mine, slot) > wins(Random, slot) + 10


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_a_bot_with_requirements_loads_100_mb_of_weights_once_for_each_process(arena):
    arena("new", "heavy")
    folder, diary = arena.folder / "heavy", arena.folder / "diary"
    manifest = folder / "bot.toml"
    manifest.write_text(manifest.read_text().replace("# requirements", "requirements"))
    (folder / "bot.py").write_text(HEAVY.format(diary=str(diary)))
    numpy.save(folder / "weights.npy", numpy.ones(100 << 20, numpy.uint8))

    arena("check", folder)

    notes = [line.split() for line in diary.read_text().splitlines()]
    loads = Counter(process for what, process in notes if what == "load")
    matches = Counter(process for what, process in notes if what == "match")
    assert {loads[process] for process in matches} == {1}
    assert max(matches.values()) > 1
