"""The commands of the pages on text bots run as they are written."""

import io
import shlex

import chess.pgn
import pytest

from tests.support.command import arena
from tests.support.local import stored_faults
from tests.support.pages import code_blocks

pytestmark = pytest.mark.slow


def run_commands(page, folder):
    lines = [line for block in code_blocks(page, "sh") for line in block.splitlines()]
    commands = [shlex.split(line)[1:] for line in lines]
    return {words[0]: arena(*words, cwd=folder).stdout for words in commands}


def test_the_bot_of_a_few_lines_of_c_passes_the_check(tmp_path):
    (tmp_path / "tiny").mkdir()
    for name, language in ("bot.c", "c"), ("bot.toml", "toml"):
        (tmp_path / "tiny" / name).write_text(code_blocks("lines.md", language)[0])
    assert "Passed" in run_commands("lines.md", tmp_path)["check"]


def test_the_guide_leads_from_a_book_to_a_sequential_test(tmp_path):
    """With more than one core, the engines play on Ray's workers."""
    (tmp_path / "book.pgn").write_text(code_blocks("engines.md", "pgn")[0])
    printed = run_commands("engines.md", tmp_path)
    assert "reproducible  yes" in printed["check"]
    assert "as White" in printed["run"]
    assert stored_faults(tmp_path / "results") == []
    game = chess.pgn.read_game(io.StringIO(printed["export"]))
    assert any(move.eval() and move.clock() for move in game.mainline())
    assert "Won by Black" in printed["match"]
