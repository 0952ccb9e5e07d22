"""Bad input is caught before Ray starts, with status 2, a cure, and nothing stored."""

import subprocess
import sys

import pytest

from tests.support.command import arena


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("run --game higins", 'Did you mean "higgins"'),
        ("run --game higgins:seats=9", "from 2 to 6"),
        ("run --game higgins:max_round=3", 'Did you mean "max_rounds"'),
        ("run --bot gredy --bot random", 'Did you mean "greedy"'),
        ("run --bot nowhere/bot.py", "no file or folder"),
        ("run --bot . --bot random", "arena new . --language python"),
        ("run --bot random --bot random", "NAME=BOT"),
        ("run --bot random --bot greedy --param randm.x=1", 'Did you mean "random"'),
        ("run --bot random@previous", "No version of random"),
        ("run --matches 0", "--matches: It should be at least 1"),
        ("run --move-time soon", '--move-time: "soon" is not a valid duration'),
        ("run --schedule adaptiv", 'Did you mean "adaptive"'),
        ("run --precision 10", "--schedule adaptive"),
        ("run --ray-address local", "HOST:PORT"),
        ("run --workers 9999", "are too many"),
        ("run higgins", "arena run --game higgins"),
        ("run my_bot.py", "arena run --bot my_bot.py"),
        ("match higgins search --param search.budgit=1", 'Did you mean "budget"'),
        ("run --bot search --param search.budget=lots", "must be a whole number"),
        ("run cup.toml", 'Cannot read "cup.toml"'),
        ("leaderboard", 'no results in "results"'),
        ("match higgins random random random", "2 seats"),
        ("duel higgins random greedy --elo0 30", "elo0 must be less than elo1"),
    ],
)
def test_bad_input_is_refused(tmp_path, arguments, words):
    done = arena(*arguments.split(), cwd=tmp_path, status=2)
    assert words in done.stderr
    assert (done.stdout, list(tmp_path.iterdir())) == ("", [])


def test_a_bad_bot_in_a_file_is_given_its_place(tmp_path):
    (tmp_path / "my bot").mkdir()
    (tmp_path / "cup.toml").write_text('[[bots]]\nbot = "random"\n[[bots]]\nbot = "my bot"')
    said = arena("run", "cup.toml", cwd=tmp_path, status=2).stderr
    assert 'cup.toml: [[bots]] 2: There is no bot.toml in "my bot"' in said


def test_a_folder_of_other_things_is_never_written_to_or_moved(tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    assert "other things" in arena("run", "--out", tmp_path, "--fresh", status=2).stderr
    assert "other things" in arena("run", "--out", tmp_path, "--dry-run", status=2).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.txt"]


def test_a_file_that_is_no_database_is_named(tmp_path):
    (tmp_path / "arena.sqlite").write_text("not a database" * 100)
    assert "is not a database" in arena("leaderboard", tmp_path, status=2).stderr


def test_every_command_has_help_with_an_example():
    from typer.main import get_command

    from arena.cli import app

    def leaves(command):
        below = getattr(command, "commands", None)
        return [leaf for each in below.values() for leaf in leaves(each)] if below else [command]

    commands = leaves(get_command(app))
    assert len(commands) >= 12
    assert [each.name for each in commands if "Example: arena" not in each.help] == []


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import bots", "ray numpy scipy engine"),
        ("from arena.cli import app; app(['--help'], standalone_mode=False)", "ray numpy scipy"),
        (
            "from arena.cli import app; app(['match', 'abcs', 'random'], standalone_mode=False)",
            "ray",
        ),
    ],
)
def test_what_needs_no_heavy_library_loads_none(code, unwanted):
    check = f"{code}\nimport sys; print('loaded:', *sys.modules.keys() & {set(unwanted.split())})"
    done = subprocess.run([sys.executable, "-c", check], capture_output=True, text=True, check=True)
    assert done.stdout.splitlines()[-1] == "loaded:"
