"""Turns and rules in words."""

import re
import shutil

import pytest

from bots.simulate import Simulation
from engine.catalog import find_game, game_ids
from tests.support.command import arena


@pytest.mark.parametrize("game", game_ids(outside=False))
def test_a_turn_numbers_its_options_by_their_indexes_and_a_seat_has_the_rules(game):
    simulation, narrator = Simulation(list(find_game(game).showcase)[-1]), find_game(game).narrator
    turn = simulation.reset(1)
    for _ in range(3):
        turn = simulation.step(turn.random_answer())
    setup, text = turn.seat.setup, turn.text()
    assert narrator.view(setup, turn.view).rstrip() in text
    for index, option in enumerate(turn.options):
        assert f"\n{index}: {narrator.action(setup, option)}" in text
    for events, expected in [(None, turn.events), (0, []), (1, turn.history[-1:])]:
        listed = turn.text(events).partition("The position:")[0]
        assert re.findall("^- (.*)", listed, re.M) == [narrator.event(setup, e) for e in expected]
    assert "### The end" in turn.seat.rules()


def test_the_rules_give_the_options_of_the_board():
    assert "`max_rounds` is 7." in Simulation("higgins:max_rounds=7").reset(1).seat.rules()


def test_a_bot_in_the_sandbox_gets_the_words_too(tmp_path):
    if not shutil.which("bwrap"):
        pytest.skip("needs bubblewrap")
    (bot := tmp_path / "reader.py").write_text(
        "from bots import Bot\nclass Reader(Bot):\n    def decide(self, turn):\n"
        "        print(turn.seat.rules(), turn.text())\n        return 0\nReader.run()"
    )
    said = arena("match", "higgins:max_rounds=1", bot, "--sandbox", "--move-time", 30).stderr
    assert "### The dice" in said
    assert "Your options:" in said
    assert "built-in bots" not in said
