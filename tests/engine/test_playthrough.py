from dataclasses import replace

import pytest

from engine import Narrator, Option
from engine.catalog import find_game, game_ids
from engine.errors import ArenaError
from scripts.playthroughs import FOLDER, render, update
from tests.support.boxes import GAME, BoxesState, variant


class LongMatchesScoreDouble(BoxesState):
    """A change of rules that the match written out in full does not meet."""

    def finish(self):
        if self.turn > 4:
            self.points = [2 * points for points in self.points]
        super().finish()


class Reworded(Narrator):
    def event(self, setup, event):
        return "Something happens."


@pytest.fixture
def path(tmp_path):
    update(GAME, tmp_path / "boxes.txt")
    return tmp_path / "boxes.txt"


@pytest.mark.parametrize("game", game_ids(outside=False))
def test_each_game_plays_as_its_checked_in_playthrough(game):
    stored = (FOLDER / f"{game}.txt").read_text(encoding="utf-8")
    fix = "Run scripts/playthroughs.py, and read the diff."
    assert render(find_game(game)).splitlines() == stored.splitlines(), fix


def test_a_change_of_play_is_refused_until_the_version_is_raised(path):
    changed, before = variant(LongMatchesScoreDouble), path.read_text()
    with pytest.raises(ArenaError, match=r"changed on boxes:turns=6, .* of boxes to 2"):
        update(changed, path)
    assert path.read_text() == before
    assert update(replace(changed, rules_version=2), path)


def test_new_wording_needs_no_new_version(path):
    assert update(variant(narrator=Reworded()), path)
    assert "Something happens." in path.read_text()


def test_a_new_option_needs_no_new_version(path):
    assert update(variant(options=(*GAME.options, Option("loud", False, ""))), path)
    assert "boxes:loud=true" in path.read_text()
