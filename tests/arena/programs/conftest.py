import pytest

from arena.programs.games import close_games


@pytest.fixture(autouse=True)
def _no_game_outlives_its_test():
    yield
    close_games()
