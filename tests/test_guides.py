"""The organiser's guides work as they are written, on the example files and with real finals."""

import os
import re
import shutil
import subprocess
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.support.command import ARENA
from tests.support.course import Course, table
from tests.support.pages import ROOT

pytestmark = pytest.mark.slow

TEAMS = ["owls", "larks", "rooks"]


def run_commands(section, folder):
    """Those that name a file or a folder. test_examples.py starts the service."""
    environment = os.environ | {"PATH": f"{Path(ARENA).parent}:{os.environ['PATH']}"}
    for command in re.findall(
        r"(?m)(?:^|`)(arena (?!serve)[^`\n]*?(?:\.toml|FOLDER)[^`\n]*)", section
    ):
        line = command.replace("FOLDER", "public")
        done = subprocess.run(
            line, shell=True, cwd=folder, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, f"{line}\n{done.stderr}"


def follow(guide, example, folder):
    """The example's deadlines have passed, and a short final of its second round is played."""
    _, before, during, after = (ROOT / "docs" / guide).read_text().split("\n## ")
    text = (ROOT / "examples" / example).read_text().replace("2030-", "2020-")
    text = re.sub(r"matches = \d+", "matches = 2", re.sub('out = ".*"', 'out = "course"', text))
    shutil.copy(ROOT / "examples/roster.csv", folder)
    course = Course(folder, None)
    course.file = folder / example
    course.serve(f"workers = 1\n{text}")
    run_commands(before, folder)
    if "[sign_up]" in text:
        course.registry.add_teams(TEAMS)
    course.enter(*TEAMS, deadline=datetime(2020, 2, 1, tzinfo=UTC))
    run_commands(during, folder)
    course.final("--round", 2)
    if "[bracket]" in text:
        course.arena("bracket", "--play")
    run_commands(after, folder)


def test_the_course_leads_from_a_roster_to_a_gradebook(tmp_path):
    follow("run-a-course.md", "course.toml", tmp_path)
    assert len(table((tmp_path / "tokens.csv").read_text())) == 5
    assert len(table((tmp_path / "grades.csv").read_text())) >= 5


def test_the_contest_leads_to_a_public_copy(tmp_path):
    follow("run-a-contest.md", "contest.toml", tmp_path)
    assert (tmp_path / "public/arena.sqlite").exists()
