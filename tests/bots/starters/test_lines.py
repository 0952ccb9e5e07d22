"""Builds the starters of the protocol `lines` with nothing but their compilers."""

import re
import subprocess

import pytest

from arena.devtools import scaffold
from engine.catalog import find_game
from engine.errors import BadInput
from engine.match import Match
from engine.replay import Replay
from tests.support.pipes import play_seats

COMPILERS = {
    "c": "cc",
    "cpp": "c++",
    "go": "go",
    "java": "javac",
    "python": "sh",
    "rust": "rustc",
    "typescript": "node",
}
LANGUAGES = [
    language if language == "c" else pytest.param(language, marks=pytest.mark.slow)
    for language in scaffold.FILE_TO_EDIT_IN_LINES
]


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_starter_takes_every_catch_in_the_sandbox_with_no_network(tmp_path, require, language):
    require("bwrap", COMPILERS[language])
    scaffold.write(tmp_path / "bot", language, find_game("higgins"), "lines")
    matches, _ = play_seats(tmp_path / "bot", "higgins", [0, 1] * 4, sandbox=True, fetch=False)
    assert [match.faults for match in matches if match.faults] == []
    taken = [took for match in matches[::2] for took in chances_to_catch(match)]
    assert len(taken) > 4
    assert all(taken)


def chances_to_catch(played):
    """Whether the inspector caught a robber, for each decision in which he could."""
    board = played.match.board
    match = Match(board, played.deal)
    for seat, (choice,) in Replay(board, played.deal, played.match.choices).answers(match):
        ends = [board.game.decode("Action", option).end for option in match.options(seat)]
        robbers = match.state.view(seat).robbers
        if seat == 0 and set(ends) & set(robbers):
            yield ends[choice] in robbers


@pytest.mark.slow
@pytest.mark.parametrize("language", scaffold.FILE_TO_EDIT_IN_LINES)
def test_a_starter_answers_its_sample_by_hand_as_its_readme_says(tmp_path, require, language):
    """With a game that has no worked example, and whose decisions have several picks."""
    require(COMPILERS[language])
    scaffold.write(tmp_path, language, find_game("abcs"), "lines")
    (command,) = re.findall(r"(?m)^.* < sample.txt$", (tmp_path / "README.md").read_text())
    sample = tmp_path / "sample.txt"
    sample.write_text(sample.read_text() + "option 0 2\noption 1 1\nchoose 2 3 1000 5\n")
    done = subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    first, second = done.stdout.splitlines()
    assert all(word.isdigit() for word in first.split())
    assert sorted(second.split()) == ["0", "0", "1"]


@pytest.mark.slow
def test_the_c_starter_passes_the_check_in_every_game(arena, require):
    require("cc")
    assert "bot.c" in arena("new", "mine", "--language", "c", "--protocol", "lines")
    assert "Passed" in arena("check", "mine", "--strict")


def test_c_speaks_lines_by_default_and_has_no_grpc_starter(tmp_path):
    with pytest.raises(BadInput, match=r'no c starter for the protocol "grpc".*lines'):
        scaffold.write(tmp_path, "c", scaffold.default_game(), "grpc")
    assert scaffold.write(tmp_path, "c", scaffold.default_game()) == tmp_path / "bot.c"
    assert 'protocol = "lines"' in (tmp_path / "bot.toml").read_text()
