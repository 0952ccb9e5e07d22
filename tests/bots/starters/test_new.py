import os
import shlex
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from arena.devtools import scaffold
from arena.packages.archive import ArchiveStore
from engine.catalog import find_game, game_ids
from engine.errors import ArenaError, BadInput

ROOT = Path(__file__).parents[3]


def write(folder, language="python"):
    scaffold.write(folder, language, scaffold.default_game())


@pytest.mark.parametrize("language", scaffold.FILE_TO_EDIT)
@pytest.mark.parametrize("game_id", game_ids(outside=False))
def test_a_starter_is_a_bot_for_every_game_with_the_chosen_one_typed(tmp_path, language, game_id):
    game, folder = find_game(game_id), tmp_path / "mine"
    scaffold.write(folder, language, game)
    package = ArchiveStore(tmp_path / "archives").add_folder(folder)
    assert (package.name, package.manifest.games) == ("mine", ())
    source = (folder / scaffold.FILE_TO_EDIT[language]).read_text()
    assert f'"{game.id}"' in source
    assert game.title in source


def test_the_proto_files_are_those_of_the_referee_and_the_games(tmp_path):
    write(tmp_path)
    copies = {path.stem: path for path in tmp_path.rglob("*.proto")}
    assert copies.keys() == {"referee", *game_ids(outside=False)}
    for copy in copies.values():
        assert copy.read_bytes() == (ROOT / copy.relative_to(tmp_path)).read_bytes()
    assert not list(scaffold.TEMPLATES.rglob("*.proto"))


def test_a_game_from_outside_brings_its_proto_file_or_is_refused(tmp_path, monkeypatch):
    package = tmp_path / "site" / "connect_four"
    shutil.copytree(ROOT / "examples/connect-four/connect_four", package)
    monkeypatch.syspath_prepend(package.parent)
    for name in [name for name in sys.modules if name.startswith("connect_four")]:
        monkeypatch.delitem(sys.modules, name)
    game = import_module("connect_four").GAME
    try:
        scaffold.write(tmp_path / "java", "java", game)
        assert (tmp_path / "java/proto/connect_four/connect_four.proto").is_file()
        source = (tmp_path / "java" / scaffold.FILE_TO_EDIT["java"]).read_text()
        assert "import connect_four.ConnectFourOuterClass.ConnectFour.View;" in source
        bot = ArchiveStore(tmp_path / "archives").add_folder(tmp_path / "java")
        assert bot.manifest.games == ("connect-four",)

        (package / "connect_four.proto").unlink()
        with pytest.raises(ArenaError, match="must ship it beside"):
            scaffold.write(tmp_path / "go", "go", game)
        assert not (tmp_path / "go").exists()
    finally:
        for name in [name for name in sys.modules if name.startswith("connect_four")]:
            del sys.modules[name]


@pytest.mark.parametrize("name", ['Zoë\'s "best" bot', "back\\slash {{ 1 }}", "🚓", "-x", "a=b"])
def test_the_bot_takes_the_name_of_its_folder_whatever_is_in_it(tmp_path, name):
    write(tmp_path / name)
    assert ArchiveStore(tmp_path / "archives").add_folder(tmp_path / name).name == name


@pytest.mark.parametrize("name", ["x" * 65, "x" * 5000, "two\nlines", " padded", "file/inside"])
def test_an_impossible_folder_is_refused_and_nothing_is_written(tmp_path, name):
    (tmp_path / "file").touch()
    with pytest.raises(BadInput, match="hoose another"):
        write(tmp_path / name)
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


def test_a_folder_that_is_not_empty_is_left_alone(arena):
    (arena.folder / "mine").mkdir()
    (arena.folder / "mine/bot.py").write_text("precious")
    assert "not an empty folder" in arena("new", "mine", status=2)
    assert [path.read_text() for path in (arena.folder / "mine").iterdir()] == ["precious"]


def test_a_misspelt_language_gets_the_nearest(tmp_path):
    with pytest.raises(BadInput, match='Did you mean "rust"'):
        write(tmp_path, "Rusty")


def test_the_first_command_that_it_suggests_passes(arena):
    output = arena("new", 'Zoë\'s "best" bot')
    suggested = [shlex.split(line) for line in output.splitlines() if line.startswith("  arena ")]
    assert [command[1] for command in suggested] == ["check", "match", "duel"]
    assert 'Zoë\'s "best" bot' in arena(*suggested[0][1:])


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_a_wheel_writes_the_same_starters(tmp_path):
    subprocess.run([sys.executable, "-m", "build", "--wheel", "-o", tmp_path, ROOT], check=True)
    site = tmp_path / "site"
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), site, "zip")
    # Each package must come from the wheel, and not from the editable install behind it.
    script = """if True:
        import sys, arena.cli, bots, copsarena
        assert all(package.__file__.startswith(sys.path[0]) for package in (arena, bots, copsarena))
        arena.cli.main()"""
    for language in scaffold.FILE_TO_EDIT:
        installed, here = tmp_path / "installed" / language, tmp_path / "here" / language
        command = [sys.executable, "-P", "-c", script, "new", installed, "--language", language]
        subprocess.run(command, env=os.environ | {"PYTHONPATH": str(site)}, check=True)
        write(here, language)
        assert contents(installed) == contents(here)


def contents(folder):
    files = filter(Path.is_file, folder.rglob("*"))
    return {path.relative_to(folder): path.read_bytes() for path in files}
