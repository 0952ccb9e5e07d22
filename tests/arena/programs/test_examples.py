"""The page on programs and the two example games work as they are written."""

import json
import re
import shlex
import shutil
import subprocess

import pytest

from arena.config.hosting import HostingSettings
from arena.config.toml import parse_toml
from arena.packages.game import GameManifest
from arena.packages.manifest import Manifest
from arena.programs.games import open_boards
from arena.store.reader import read
from copsarena.v1.program_pb2 import Program
from engine.chance import Chance
from tests.support.command import arena
from tests.support.local import stored_faults, stored_matches
from tests.support.pages import ROOT

PEERS_PYTHON = ROOT / ".venv-bench/bin/python"
pytestmark = pytest.mark.slow


@pytest.mark.skipif(not shutil.which("c++"), reason="there is no C++ compiler")
def test_the_page_on_programs_works_as_it_is_written(tmp_path):
    page = (ROOT / "docs/program-games.md").read_text()
    game, bot = re.findall("^```toml\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    assert parse_toml(game.encode(), GameManifest, "docs").seats == (2, 4)
    assert parse_toml(bot.encode(), Manifest, "docs").protocol == "text"
    for words in map(shlex.split, re.findall("^arena (.*)", page, re.MULTILINE)):
        arena(*words, *["--workers", "1"] * (words[0] == "run"), cwd=tmp_path, input="1\n" * 7)
    assert len(stored_matches(tmp_path / "results")) == 30


def commands(example, folder):
    """The commands of its README, for a folder that has a copy of it."""
    shutil.copytree(ROOT / "examples" / example, folder / "examples" / example)
    page = (ROOT / "examples" / example / "README.md").read_text()
    found = [shlex.split(line) for line in re.findall("^arena (.*)", page, re.MULTILINE)]
    return [[*words, "--workers", "1"] if words[0] == "run" else words for words in found]


@pytest.mark.skipif(not shutil.which("c++"), reason="there is no C++ compiler")
def test_the_bot_of_the_chase_clearly_beats_random_in_both_roles(tmp_path):
    for words in commands("chase", tmp_path):
        arena(*words, cwd=tmp_path)
    seats = [seat for match in stored_matches(tmp_path / "results") for seat in match.seats]
    for role in ("cop", "robber"):
        ranks = [seat.rank for seat in seats if (seat.bot, seat.role) == ("pathfinder", role)]
        assert len(ranks) == 30
        assert ranks.count(1) >= 24
    assert not stored_faults(tmp_path / "results")


@pytest.mark.skipif(not PEERS_PYTHON.exists(), reason="make .venv-bench/.peers installs Kaggle's")
def test_kaggles_own_runner_gives_the_same_observations_and_rewards_for_the_same_moves(tmp_path):
    for words in commands("kaggle", tmp_path):
        subprocess.run([PEERS_PYTHON, "-m", "arena", *words], cwd=tmp_path, check=True)
    open_boards([str(tmp_path / "examples/kaggle")], HostingSettings(python=PEERS_PYTHON))
    matches, ours = [], []
    for folder in (tmp_path / "connectx", tmp_path / "geese"):
        assert not stored_faults(folder)
        with read(folder) as store:
            for stored in stored_matches(folder):
                replay = store.replay(stored)
                played, seats = replay.play(), range(replay.board.seats)
                events = [list(map(Program.Event.FromString, played.events(s))) for s in seats]
                lines = [[json.loads(e.line) for e in own if e.line][1:] for own in events]
                ours.append({"rewards": list(stored.outcome.scores), "observations": lines})
                matches.append(
                    {
                        "environment": replay.board.options["environment"],
                        "seed": Chance(replay.deal).below("seed", 1 << 31),
                        "actions": [[json.loads(e.answer) for e in o if e.answer] for o in events],
                    }
                )
    (file := tmp_path / "matches.json").write_text(json.dumps(matches))
    subprocess.run([PEERS_PYTHON, ROOT / "tests/support/kaggle_replay.py", file], check=True)
    assert len(ours) == 28
    assert json.loads(file.read_text()) == ours
