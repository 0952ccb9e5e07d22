from dataclasses import fields

import pytest

from engine import Seen
from engine.conformance.violation import Rule
from tests.support.pages import ROOT, excerpts, run_examples

PAGE = "add-a-game.md"


def test_the_examples_run():
    assert run_examples(PAGE)["GAME"].id == "connect-four"


def test_each_excerpt_is_what_its_file_says():
    quoted = excerpts(PAGE)
    assert quoted
    for path, code in quoted:
        assert code in path.read_text(encoding="utf-8"), path


@pytest.mark.parametrize("rule", Rule)
def test_the_page_lists_each_rule_of_the_kit(rule):
    assert f"| {rule.value} |" in (ROOT / "docs" / PAGE).read_text(encoding="utf-8")


@pytest.mark.parametrize("name", [field.name for field in fields(Seen)])
def test_the_page_lists_each_field_of_what_was_seen(name):
    assert f"| `seen.{name}` |" in (ROOT / "docs" / PAGE).read_text(encoding="utf-8")
