import os
import sys

import pytest

from engine import Option
from engine.catalog import find_game, game_ids, parse_board
from engine.conformance.metadata import boards
from engine.errors import ArenaError, BadInput
from tests.support.boxes import GAME, variant
from tests.support.command import arena

LIDS = variant(
    id="lids",
    seats=range(2, 5),
    options=(
        *GAME.options,
        Option("loud", False, ""),
        Option("lid", "flat", "", ("flat", "round")),
    ),
)


@pytest.fixture
def lids(install):
    install(lids=f"{__name__}:LIDS")


def test_a_game_from_another_package_is_listed_after_the_built_in_ones(boxes):
    built_in = game_ids(outside=False)
    assert game_ids()[: len(built_in)] == built_in
    assert "boxes" in game_ids()[len(built_in) :]
    assert find_game("boxes") is GAME


def test_what_a_game_prints_while_it_is_imported_stays_out_of_the_results(install):
    folder = install(boxes="chatty:GAME")
    (folder / "chatty.py").write_text(
        "import os\nprint('Loading')\nos.write(1, b'Native')\n"
        "from tests.support.boxes import GAME\n"
    )
    (folder / "cup.toml").write_text('games = ["boxes"]\nout = "results"\n')
    env = {"PYTHONPATH": os.pathsep.join([str(folder), *sys.path])}
    done = arena("team", "add", "owls", "cup.toml", cwd=folder, env=env, process=True)
    assert done.stdout
    for word in ("Loading", "Native"):
        assert word in done.stderr
        assert word not in done.stdout


def test_another_package_cannot_replace_a_built_in_game(install):
    taken = game_ids(outside=False)[0]
    install(**{taken: "tests.support.boxes:GAME"})
    assert find_game(taken).id == taken
    assert game_ids().count(taken) == 1


@pytest.mark.parametrize(
    ("target", "words"),
    [
        ("no_such_module:GAME", "could not be loaded"),
        ("tests.support.boxes:BOARD", "must name an engine.Game"),
        ("tests.support.boxes:GAME", "with that same id"),
    ],
)
def test_a_bad_entry_point_is_a_failure_of_that_game_alone(install, target, words):
    install(crates=target)
    with pytest.raises(ArenaError, match=words):
        find_game("crates")
    assert all(find_game(game).id == game for game in game_ids(outside=False))


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("lids:", "lids"),
        ("lids:seats=2,turns=4,loud=false,lid=flat", "lids"),
        (" lids : turns = 6 , loud=TRUE,", "lids:loud=true,turns=6"),
        ("lids:lid=round,seats=4", "lids:seats=4,lid=round"),
    ],
)
def test_a_board_has_one_name_however_it_is_written(lids, written, name):
    assert parse_board(written).name == name


@pytest.mark.parametrize("game", game_ids())
def test_a_boards_name_reads_back_as_the_same_board(game):
    for board in boards(find_game(game)):
        read = parse_board(board.name)
        assert (read.seats, read.options) == (board.seats, board.options)


@pytest.mark.parametrize(
    ("written", "words"),
    [
        ("lidz", 'Did you mean "lids"'),
        ("lids:turn=3", 'Did you mean "turns"'),
        ("lids:turns", 'give "turns" one value'),
        ("lids:turns=3,turns=3", 'give "turns" one value'),
        ("lids:seats=5", "seats must be from 2 to 4"),
        ("lids:turns=2.5", "turns must be from 2 to 6"),
        ("lids:turns=" + "9" * 5000, "turns must be from 2 to 6"),
        ("lids:loud=1", "loud must be true or false"),
        ("lids:lid=oval", "lid must be flat or round"),
    ],
    ids=lambda text: text[:24],
)
def test_a_bad_board_is_refused_with_the_fix(lids, written, words):
    with pytest.raises(BadInput, match=words):
        parse_board(written)
