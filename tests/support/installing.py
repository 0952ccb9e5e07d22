"""Registers games as another package would, for the length of one test."""

import pytest

from engine import catalog


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Call it with entry points, such as `boxes="tests.support.boxes:GAME"`. Gives their folder."""

    def register(**points):
        package = tmp_path / "outside-1.dist-info"
        package.mkdir(exist_ok=True)
        (package / "METADATA").write_text("Name: outside\nVersion: 1\n")
        lines = [f"{name} = {target}" for name, target in points.items()]
        (package / "entry_points.txt").write_text("\n".join(["[cops_arena.games]", *lines]))
        monkeypatch.syspath_prepend(tmp_path)
        _forget_games()
        return tmp_path

    yield register
    _forget_games()


@pytest.fixture
def boxes(install):
    """The game of tests.support.boxes is installed."""
    install(boxes="tests.support.boxes:GAME")


def _forget_games():
    for cached in (catalog._loaders, catalog._load, catalog._cached_board):
        cached.cache_clear()
