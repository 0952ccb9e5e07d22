"""What a release has stored opens whole in this one. The samples beside this file never change."""

import json
import shutil
from pathlib import Path

import pytest

from arena.competition.registry import Registry, SubmissionState
from arena.config.competition import read_competition
from tests.support.command import arena


@pytest.fixture(params=sorted(Path(__file__).parent.glob("v*")), ids=lambda path: path.name)
def sample(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "sample")


def test_results_export_and_rate_as_they_did(sample):
    assert arena("export", "folder", cwd=sample).stdout == (sample / "export.csv").read_text()
    boards = json.loads(arena("leaderboard", "folder", "--format", "json", cwd=sample).stdout)
    assert [board["matches"] for board in boards] == [4] * 5


def test_replays_play_out_to_their_results(sample):
    assert "Confirmed 20 matches" in arena("verify", "folder", cwd=sample).stdout


def test_a_kept_bot_still_runs_and_faults_where_it_did(sample):
    shown = arena("faults", "folder", "--limit", 1, cwd=sample).stdout
    again = shown.partition("Ask it again: ")[2].splitlines()[0].split()[1:]
    assert "chose option 10000" in arena(*again, cwd=sample, status=1).stdout


def test_a_bot_has_the_version_that_it_had(sample):
    version = (sample / "export.csv").read_text().partition(",alice,")[2].partition(",")[0]
    check = ["check", "alice", "--game", "dice", "--param", "alice.every=60"]
    assert f"version {version}" in arena(*check, cwd=sample).stdout


def test_teams_and_submissions_are_there(sample):
    registry = Registry(sample / "folder")
    assert [(team.name, team.extra_time) for team in registry.teams()] == [("alice", 3600)]
    (submission,) = registry.submissions("alice", 10)
    assert (submission.state, submission.package.manifest.max_matches) == (
        SubmissionState.QUALIFIED,
        8,
    )


def test_tournament_and_competition_files_are_read(sample):
    assert "200 matches to play" in arena("run", "tournament.toml", "--dry-run", cwd=sample).stdout
    assert read_competition(sample / "competition.toml").weights == {"higgins": 2}
