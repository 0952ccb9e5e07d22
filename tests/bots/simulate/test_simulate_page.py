import re

from engine.catalog import game_ids
from tests.support.pages import ROOT, run_examples


def test_the_examples_run():
    assert len(run_examples("simulate.md")["outcome"].ranks) == 4


def test_the_examples_need_no_game_from_another_package():
    page = (ROOT / "docs" / "simulate.md").read_text(encoding="utf-8")
    games = set(re.findall(r'(?:play|Simulation)\("([\w-]+)', page))
    assert games
    assert games <= set(game_ids(outside=False))
