import re
import runpy
import sys

import pytest

from arena.store.versions import open_resolver
from bots.learn import Encoder
from bots.simulate import play
from engine.catalog import game_ids
from tests.support.pages import ROOT, run_examples

EXAMPLE = ROOT / "examples/learn"


def test_the_examples_run():
    assert len(run_examples("learn.md")["outcome"].ranks) == 2


@pytest.mark.parametrize("game", game_ids(outside=False))
def test_the_page_gives_the_sizes_of_each_encoding(game):
    encoder, page = Encoder(game), (ROOT / "docs/learn.md").read_text(encoding="utf-8")
    assert re.search(rf"\[`{game}`\]\S+ \| {len(encoder.actions)} \|.*\| {encoder.size} \|", page)


def test_the_quick_form_of_the_training_script_writes_a_bot_that_plays(
    tmp_path, monkeypatch, capsys
):
    folder, board = tmp_path / "new bot", "abcs:seats=3"
    monkeypatch.syspath_prepend(EXAMPLE)
    monkeypatch.setattr(sys, "argv", ["train.py", str(folder), "--board", board, "--quick"])
    try:
        runpy.run_path(str(EXAMPLE / "train.py"), run_name="__main__")
    finally:
        sys.modules.pop("bot", None)
    assert "Mean reward against greedy" in capsys.readouterr().out
    with open_resolver() as resolver:
        assert resolver.pack(str(folder)).manifest.games == ("abcs",)
    trained = runpy.run_path(str(folder / "bot.py"))["Trained"]
    assert 1 in play(board, [trained] * 3, seed=1).ranks
