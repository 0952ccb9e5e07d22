"""Results format 1 and competition format 1 work in this release. The sample never changes."""

import csv
import io
import json
import shutil
import time
from datetime import timedelta
from pathlib import Path

import pytest

from arena.competition.organiser import Organiser
from arena.competition.registry import submissions
from arena.competition.registry.records import SubmissionState
from arena.competition.registry.registry import Registry
from arena.config.calendar import ExtraTime
from arena.programs.competition_file import read_competition
from tests.support.command import arena, exported, wait_until
from tests.support.competition import Service, Team
from tests.support.local import stored_matches


@pytest.fixture
def sample(tmp_path):
    return shutil.copytree(Path(__file__).with_name("v1"), tmp_path / "sample")


def test_results_export_and_rate_as_they_did(sample):
    assert arena("export", "folder", cwd=sample).stdout == (sample / "export.csv").read_text()
    boards = json.loads(arena("leaderboard", "folder", "--format", "json", cwd=sample).stdout)
    assert [board["matches"] for board in boards] == [4] * 5


def test_replays_play_out_to_their_results(sample):
    assert "Confirmed 20 matches" in arena("verify", "folder", cwd=sample).stdout


def test_an_archived_bot_still_runs_and_faults_where_it_did(sample):
    shown = arena("faults", "folder", "--limit", 1, cwd=sample).stdout
    again = shown.partition("Ask it again: ")[2].splitlines()[0].split()[1:]
    assert "chose option 10000" in arena(*again, cwd=sample, status=1).stdout


def test_a_bot_has_the_version_that_it_had(sample):
    version = (sample / "export.csv").read_text().partition(",alice,")[2].partition(",")[0]
    check = ["check", "alice", "--game", "dice", "--param", "alice.every=60"]
    assert f"version {version}" in arena(*check, cwd=sample).stdout


def test_commands_that_only_read_leave_the_folder_as_it_was(sample):
    def contents():
        return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}

    folder = sample / "folder"
    before = contents()
    for command in ("export", "leaderboard", "verify", "faults"):
        arena(command, folder)
    arena("replay", folder, "--match", exported(folder)[0]["match"])
    arena("team", "list", "--out", folder)
    arena("standings", sample / "competition.toml", "--out", folder)
    assert contents() == before


def test_a_run_that_is_refused_does_not_upgrade_the_folder(sample):
    before = (sample / "folder/arena.sqlite").read_bytes()
    said = arena("run", "--game", "dice", "--seed", "other", "--out", sample / "folder", status=2)
    assert "another seed" in said.stderr
    assert (sample / "folder/arena.sqlite").read_bytes() == before


def test_a_tournament_resumes_and_only_its_new_matches_have_a_time(sample):
    folder, began = sample / "folder", time.time()
    before = exported(folder)
    bots = "--bot", "alice", "--param", "alice.every=60", "--bot", "random@v5b9d7e9fb580"
    flags = "--game", "abcs", "--matches", 8, "--workers", 1, "--out", folder
    arena("run", *bots, *flags, cwd=sample)
    after = exported(folder)
    assert all(row in after for row in before)
    assert {row["version"] for row in after} == {row["version"] for row in before}
    old = {row["match"] for row in before}
    times = {str(match.id): match.played_at for match in stored_matches(folder)}
    assert [times.pop(match) for match in old] == [None] * 20
    assert [began <= played_at <= time.time() for played_at in times.values()] == [True] * 4
    assert "Confirmed 24 matches" in arena("verify", folder).stdout


def test_a_competition_is_served_with_its_teams_bots_and_matches(sample):
    (sample / "folder").rename(sample / "results")
    file = 'games = ["abcs"]\nworkers = 1\nhosting = { sandbox = false }\nladder = { cap = 8 }'
    with Service(sample, file) as service:
        alice = Team(service, "alice", service.registry.renew("alice"))
        (submission,) = alice.call("GetStatus").submissions
        wait_until(lambda: any(v.current and v.matches >= 8 for v in alice.versions()))
        assert wait_until(lambda: service.row("abcs", "alice")).version == submission.version
        old_match = (sample / "export.csv").read_text().splitlines()[1].partition(",")[0]
        assert "alice" in alice.call("GetReplay", match=old_match).story
    assert "Confirmed" in arena("verify", service.out).stdout


def test_a_competition_with_a_final_opens_as_one_round_with_the_same_standings(sample):
    folder = sample / "after-a-final/results"
    saved = csv.DictReader(io.StringIO((folder / "final/standings.csv").read_text()))
    now = csv.DictReader(io.StringIO(arena("standings", "--out", folder, "--format", "csv").stdout))
    for old, new in zip(saved, now, strict=True):
        old["note"] = old["note"].partition(":")[0]  # The reason for a disqualification is private.
        assert old.items() <= new.items()
    (round,) = Organiser(Registry(folder)).ledger().rounds
    assert (round.folder, round.config.move_time) == (folder, 2)
    assert round.closes_for(Registry(folder).team("owls")) - round.deadline == timedelta(hours=1)


def test_teams_and_submissions_are_there(sample):
    registry = Registry(sample / "folder")
    assert [(team.name, team.extra_time(1)) for team in registry.teams()] == [
        ("alice", ExtraTime(3600))
    ]
    (submission,) = submissions.of_team(registry, "alice")
    assert (submission.state, submission.package.manifest.max_matches) == (
        SubmissionState.QUALIFIED,
        8,
    )


def test_tournament_and_competition_files_are_read(sample):
    assert "200 matches to play" in arena("run", "tournament.toml", "--dry-run", cwd=sample).stdout
    assert read_competition(sample / "competition.toml").weights == {"higgins": 2}
