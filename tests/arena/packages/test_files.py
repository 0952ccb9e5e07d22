import pytest

from arena.packages.files import bot_files
from arena.packages.manifest import Manifest
from engine.errors import BadInput


def listed(folder, ignore):
    manifest = Manifest(name="bot", run=("true",), ignore=ignore)
    return [name for name, _ in bot_files(folder, manifest)]


def test_a_pattern_with_a_slash_starts_at_the_top_and_others_match_anywhere(tmp_path):
    for name in ("a.log", "data", "src/a.log", "src/a.logic", "src/data"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert listed(tmp_path, ("*.log", "/data")) == ["src/a.logic", "src/data"]


def test_more_patterns_than_can_be_matched_quickly_are_refused(tmp_path):
    with pytest.raises(BadInput, match="over the limit of 32,000 characters"):
        listed(tmp_path, ("*a*b",) * 10_000)
