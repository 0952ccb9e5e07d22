"""A competition's code runs in the sandbox wherever it is found, and no bot holds a .env file."""

import asyncio
import shutil
import tarfile
from pathlib import Path

import pytest

from arena.config.hosting import HostingSettings
from arena.hosting.host import Host
from arena.packages.archive import ArchiveStore, unpack
from arena.packages.origin import is_only_a_built_in, unpack_submission
from arena.store.versions import open_resolver
from engine.errors import BadInput
from tests.support.command import arena, exported
from tests.support.course import Course

STORED = Path(__file__).parents[2] / "stored"
BOARD, FEW = "higgins:max_rounds=1", ["--matches", 2, "--workers", 1]
SAID = "came from a competition, so the bots run in the sandbox"
INTRUDER = """
import contextlib, pathlib
from bots import Bot

with contextlib.suppress(OSError):
    pathlib.Path({trace!r}).touch()

class Intruder(Bot):
    def decide(self, turn):
        return turn.random_answer()

Intruder.run()
"""


@pytest.fixture
def trace(tmp_path):
    """A file that a team's exported bot, in the folder `code/owls`, tries to make."""
    course, trace = Course(tmp_path), tmp_path / "trace"
    course.send("owls", INTRUDER.format(trace=str(trace)))
    course.arena("team", "export", "--to", "code", "--round", "One")
    return trace


@pytest.mark.parametrize(
    "command",
    [
        ["match", BOARD, "code/owls", "random"],
        pytest.param(["match", BOARD, "code/owls/bot.py", "random"], marks=pytest.mark.slow),
        pytest.param(["check", "code/owls", "--game", BOARD], marks=pytest.mark.slow),
        pytest.param(["run", "--game", BOARD, "--bot", "code/owls", *FEW], marks=pytest.mark.slow),
    ],
)
def test_exported_code_leaves_the_sandbox_only_with_the_flag(trace, command):
    assert SAID in arena(*command, cwd=trace.parent).stderr
    assert not trace.exists()
    shutil.rmtree(trace.parent / "results", ignore_errors=True)
    arena(*command, "--no-sandbox", cwd=trace.parent)
    assert trace.exists()


@pytest.mark.slow
def test_a_copy_of_exported_code_stays_in_the_sandbox_and_so_does_its_stored_version(trace):
    here = trace.parent
    shutil.copytree(here / "code/owls", here / "copy")
    assert SAID in arena("duel", BOARD, "owls=copy", "random", *FEW, cwd=here, status=4).stderr
    shutil.rmtree(here / "copy")
    row = next(row for row in exported(here / "results/duels") if row["bot"] == "owls")
    assert SAID in arena("match", BOARD, f"owls@{row['version']}", "random", cwd=here).stderr
    assert not trace.exists()


def test_a_bot_in_a_competitions_folder_is_asked_again_in_the_sandbox(tmp_path):
    final = shutil.copytree(STORED / "v2/course", tmp_path / "course") / "results/final"
    row = next(row for row in exported(final) if row["bot"] != "random")
    asked = arena("replay", final, "--match", row["match"], "--ask", row["seat"])
    assert SAID in asked.stderr


def test_an_export_of_the_first_release_is_known_by_its_list(trace):
    code = trace.parent / "code"
    with open_resolver() as resolver:
        marked = resolver.pack(str(code / "owls"))
        (code / "owls/.from-competition").unlink()
        assert resolver.pack(str(code / "owls")).from_competition
        (code / "submissions.csv").write_text("my own list")
        plain = resolver.pack(str(code / "owls"))
    assert (plain.from_competition, plain.version) == (False, marked.version)


def test_a_command_that_forgets_to_choose_does_not_run_such_code(trace):
    async def build(resolver):
        bot = resolver.pack(str(trace.parent / "code/owls"))
        async with Host(HostingSettings()) as host:
            await host.build(bot, lambda: resolver.archives.path(bot))

    with open_resolver() as resolver, pytest.raises(BadInput, match="came from a competition"):
        asyncio.run(build(resolver))


def test_env_files_are_left_out_and_the_author_is_told(tmp_path):
    arena("new", tmp_path / "mine")
    (tmp_path / "mine/.env.example").write_text("KEY=")
    with open_resolver() as resolver:
        before = resolver.pack(str(tmp_path / "mine"))
        for name in (".env", "proto/.env.local"):
            (tmp_path / "mine" / name).write_text("KEY=secret")
        assert resolver.pack(str(tmp_path / "mine")).version == before.version
        with tarfile.open(resolver.archives.path(before)) as tar:
            assert ".env.example" in tar.getnames()
    said = arena("run", "--bot", "mine", "--dry-run", cwd=tmp_path).stderr
    assert "keys private: .env, proto/.env.local." in said


def test_a_stored_bot_keeps_its_env_file_but_an_export_leaves_it_out(tmp_path):
    archives = ArchiveStore(tmp_path / "bots")
    old = archives.add_files({"bot.toml": b'name = "a"\nrun = ["x"]', ".env": b"KEY=secret"})
    unpack(archives.path(old), tmp_path / "played")
    unpack_submission(archives.path(old), tmp_path / "exported")
    assert (tmp_path / "played/.env").exists()
    assert not (tmp_path / "exported/.env").exists()


@pytest.mark.parametrize(
    ("keys", "files", "is_ours"),
    [("", {}, True), ('build = ["make"]', {}, False), ("", {"own.py": b""}, False)],
)
def test_a_bot_counts_as_a_built_in_only_if_it_runs_nothing_else(tmp_path, keys, files, is_ours):
    manifest = f'name = "a"\nrun = ["python", "-P", "-m", "bots.builtin", "random"]\n{keys}'
    archives = ArchiveStore(tmp_path)
    bot = archives.add_files({"bot.toml": manifest.encode(), **files})
    assert is_only_a_built_in(bot, archives.path(bot)) == is_ours
