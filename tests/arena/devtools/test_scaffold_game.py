import os
import subprocess
import sys

import pytest

from tests.support.command import arena


@pytest.mark.slow
def test_a_new_game_installs_passes_its_tests_and_the_kit_and_plays(tmp_path):
    folder, site = tmp_path / "Bank Job", tmp_path / "site"
    assert "pip install -e" in arena("new", folder, "--kind", "game").stdout
    environment = os.environ | {"PYTHONPATH": str(site)}

    def python(*arguments):
        command = [sys.executable, "-m", *map(str, arguments)]
        done = subprocess.run(command, cwd=site.parent, env=environment, capture_output=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    python("pip", "install", "--no-deps", "--target", site, folder)
    assert b"2 passed" in python("pytest", "-p", "no:cacheprovider", folder).stdout
    kit = python("engine.conformance", "bank-job:seats=3", "--matches", 2)
    assert kit.stdout.strip() == b"bank-job keeps every rule on: bank-job:seats=3"
    assert b"Board 1 of 1, match 2 of 2: bank-job:seats=3" in kit.stderr
    assert b"Won by seat" in python("arena", "match", "bank-job", "random", "search").stdout
    python("arena", "new", "my-bot", "--game", "bank-job")
    assert (tmp_path / "my-bot/proto/bank_job/game.proto").is_file()


def test_a_new_game_is_named_after_its_folder(tmp_path):
    arena("new", "Bank_Job 2", "--kind", "game", cwd=tmp_path)
    folder = tmp_path / "Bank_Job 2"
    assert 'bank-job-2 = "bank_job_2:GAME"' in (folder / "pyproject.toml").read_text()
    assert 'id="bank-job-2"' in (folder / "bank_job_2" / "__init__.py").read_text()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["7up"], "must start with a letter"),
        (["café"], "only the letters a to z"),
        (["higgins"], "already the id of a game"),
        (["class"], "keyword"),
        (["random"], "name of a Python module"),
        (["engine"], "name of a Python module"),
        (["heist", "--language", "rust"], "The choices are: cpp, java, python"),
    ],
)
def test_a_game_that_could_not_work_is_refused_and_nothing_is_written(tmp_path, arguments, words):
    assert words in arena("new", *arguments, "--kind", "game", cwd=tmp_path, status=2).stderr
    assert not any(tmp_path.iterdir())
