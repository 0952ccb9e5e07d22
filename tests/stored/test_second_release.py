"""Results format 6 and competition format 4 work in this release. The sample never changes.

`folder` is a tournament on ten boards, with a duel. `course` has two rounds whose finals are over,
and an open round with a rehearsal. `contest` has no rounds, a team that was disqualified after the
final, and a bracket of which one stage is revealed. The files beside them were printed then.
"""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from arena.report.site.final_standings import read_standings
from tests.support.command import arena, exported
from tests.support.course import table


@pytest.fixture
def sample(tmp_path):
    return shutil.copytree(Path(__file__).with_name("v2"), tmp_path / "sample")


def assert_holds(now, then):
    """A later release may add columns."""
    for new, old in zip(now, table(then.read_text()), strict=True):
        assert {key: new[key] for key in old} == old


def test_results_export_as_they_did(sample):
    assert_holds(exported(sample / "folder"), sample / "export.csv")


def test_replays_play_out_to_their_results(sample):
    matches = len({row["match"] for row in exported(sample / "folder")})
    assert f"Confirmed {matches} matches" in arena("verify", sample / "folder").stdout
    for folder in ("folder/duels", "course/results/final", "course/results/rounds/3"):
        assert "Confirmed" in arena("verify", sample / folder).stdout


@pytest.mark.parametrize("round", [1, 2])
def test_a_published_final_keeps_its_standings(sample, round):
    now = arena("standings", sample / "course/cup.toml", "--round", round, "--format", "csv")
    assert_holds(table(now.stdout), sample / f"course/standings-{round}.csv")


def test_the_points_that_were_published_can_be_worked_out_board_by_board(sample):
    results = sample / "course/results"
    arena("announce", "Upgraded", sample / "course/cup.toml")
    for final in map(read_standings, (results / "final", results / "rounds/2/final")):
        for placing in (each for each in final.placings if each.rank):
            boards = (final.board_points(placing, board) for board in placing.ranks)
            assert sum(each.points for each in boards) == pytest.approx(placing.points, abs=0.01)


def test_finished_rounds_keep_their_grades(sample):
    def finished(row):
        return {key: cell for key, cell in row.items() if not key.startswith(("Three", "total"))}

    now = table(arena("grades", sample / "course/cup.toml").stdout)
    for new, old in zip(now, table((sample / "course/grades.csv").read_text()), strict=True):
        assert finished(old).items() <= new.items()


def test_a_contest_keeps_its_standings_and_its_bracket(sample):
    file = sample / "contest/cup.toml"
    now = arena("standings", file, "--format", "csv")
    assert_holds(table(now.stdout), sample / "contest/standings.csv")
    assert arena("bracket", file).stdout == (sample / "contest/bracket.txt").read_text()


def test_an_upgraded_course_keeps_its_points_and_hides_its_rehearsal(sample):
    def one(command, *flags):
        return table(arena(command, file, "--round", 1, *flags).stdout)

    file, results = sample / "course/cup.toml", sample / "course/results"
    before = arena("grades", file).stdout
    arena("team", "disqualify", "owls", file)
    assert len([row for row in one("standings", "--format", "csv") if row["rank"]]) == 3
    arena("team", "reinstate", "owls", file)
    assert arena("grades", file).stdout == before
    assert_holds(
        table((results / "final/standings.csv").read_text()), sample / "course/standings-1.csv"
    )
    assert "Confirmed" in arena("verify", results / "rounds/2/final").stdout
    assert [row["Three points"] for row in table(before)] == [""] * 5
    assert not (results / "rounds/3/final").exists()
    assert "Three" not in (results / "standings.csv").read_text()


def test_printing_a_bracket_does_not_upgrade_its_folder(sample):
    results = sample / "contest/results"
    arena("bracket", sample / "contest/cup.toml")
    assert not (results / "final").is_symlink()
    with closing(sqlite3.connect(results / "competition.sqlite")) as sql:
        assert sql.execute("PRAGMA user_version").fetchone() == (4,)
