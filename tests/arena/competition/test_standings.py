"""The standings of a final that is filled in with no process, as each reader gets them."""

import csv
import io
import shutil
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from arena.competition import queries, scoreboard
from arena.competition import standings as tables
from arena.competition.final import final_settings
from arena.competition.registry import MetadataKey, Registry, SubmissionState
from arena.competition.scoreboard import Scoreboard
from arena.competition.served_file import find_competition
from arena.competition.standings_text import as_csv, as_table
from arena.report.final_standings import FinalRecord, read_standings, save_standings
from arena.store.columns import rate_board
from arena.store.writer import write
from engine.errors import ArenaError
from leaderboards.notes import NO_DECISIONS
from leaderboards.scale import Bound
from tests.support.command import arena
from tests.support.reports import Parsed, fill, package, pages_of

TEAMS = ["owls", "larks", "<b>rooks"]


class Cup:
    def __init__(self, folder):
        self.file, self.out = folder / "cup.toml", folder / "results"
        self.final = self.out / "final"
        deadline = (datetime.now(UTC) - timedelta(minutes=1)).isoformat()
        self.file.write_text(f'title = "Spring <Cup>"\ngames = ["abcs"]\ndeadline = {deadline}\n')
        self.registry = Registry(self.out, create=True)
        self.registry.set_metadata(MetadataKey.FILE, [str(self.file), self.file.read_text()])
        self.registry.add_teams([*TEAMS, "idle"])
        for team in TEAMS:
            self.qualify(package(team))
        fill(self.final, ["abcs"], TEAMS, 3)
        self.config, _ = find_competition(None, self.out)

    def qualify(self, bot):
        submission = self.registry.add_submission(bot, "upload", 0)
        self.registry.record_verdict(replace(submission, state=SubmissionState.QUALIFIED))

    def decide(self, provisional=False):
        record = FinalRecord({team: package(team).version for team in TEAMS}, provisional)
        board = Scoreboard(self.registry)
        table = board.final_as_played(board.current, record)
        save_standings(
            self.final, tables.as_overall(table, self.config.title), as_csv(table), record
        )
        return table

    def doubt(self):
        return Scoreboard(self.registry).overall().doubt

    def standing(self, name):
        (team,) = (team for team in self.registry.teams() if team.name == name)
        return queries.standings(self.registry, team)[0]

    def front_page(self):
        return Parsed(pages_of(self.final)["index.html"]).text


@pytest.fixture
def cup(tmp_path):
    return Cup(tmp_path)


def test_a_final_keeps_no_notes_because_its_folder_is_published(cup):
    shutil.copy(cup.final / "arena.sqlite", cup.out)  # It stands in for the ladder.
    config = cup.config.model_copy(update={"notes": True})
    assert not final_settings(config, Scoreboard(cup.registry).current).notes


def rated_as(monkeypatch, change):
    monkeypatch.setattr(scoreboard, "rate_board", lambda *given: change(rate_board(*given)))


def test_any_report_of_a_final_has_its_title_its_winner_and_every_team(cup):
    first, second, *_ = cup.decide().rows
    text = cup.front_page()
    assert "Spring <Cup>" in text
    assert (f"{first.team} won." if second.rank > 1 else "share first place") in text
    assert f"1 {first.team} 100.0 1" in text
    assert "idle 0.0 – no working bot" in text
    assert "<b>rooks" in text
    (cup.final / ".standings.json").unlink()
    assert "Tournament results" in cup.front_page()


def test_the_front_page_does_not_count_a_disqualified_bot(cup):
    cup.registry.disqualify("larks", "copied")
    with write(cup.final) as store:
        store.withdraw({"larks"})
    cup.decide()
    assert "among 2 bots" in cup.front_page()
    assert "larks 0.0 – disqualified" in cup.front_page()


def test_a_rehearsal_has_no_winner_and_stays_provisional_after_the_deadline(cup):
    cup.decide(provisional=True)
    assert "Provisional standings" in cup.front_page()
    assert " won." not in cup.front_page()
    assert "before every submission was in" in cup.doubt()


def test_a_new_version_puts_a_final_in_doubt_but_a_disqualification_does_not(cup):
    cup.decide()
    assert cup.doubt() is None
    cup.qualify(package("owls", "other files"))
    cup.registry.disqualify("larks", "copied")
    assert "since the final: owls." in cup.doubt()


def test_standings_are_provisional_while_a_team_may_submit(cup):
    cup.decide()
    said = arena("standings", "--out", cup.out)
    assert (said.stdout.splitlines()[0], said.stderr) == ("Final standings", "")
    assert not cup.standing("owls").provisional
    cup.registry.extend("idle", 3600)
    said = arena("standings", "--out", cup.out, "--format", "csv")
    assert {row["provisional"] for row in csv.DictReader(io.StringIO(said.stdout))} == {"true"}
    assert "idle may submit until" in said.stderr
    assert cup.standing("owls").provisional


def test_a_team_has_a_standing_only_once_the_final_is_over(cup):
    assert cup.standing("owls") is None
    first = cup.decide().rows[0]
    best, idle = (cup.standing(name) for name in (first.team, "idle"))
    assert (best.rank, best.ranked_teams, best.points) == (1, 3, 100)
    assert (idle.HasField("rank"), idle.note) == (False, "no working bot")


def test_the_saved_copy_is_used_with_a_warning_once_the_original_changes(cup, caplog):
    cup.file.write_text(cup.file.read_text() + "weights = { abcs = 2 }")
    assert not find_competition(None, cup.out)[0].weights
    assert find_competition(cup.file, cup.out)[0].weights
    cup.file.unlink()
    find_competition(None, cup.out)
    (warning,) = caplog.messages
    assert f'"{cup.file}" has changed' in warning


def test_a_zero_score_is_shown_as_a_bound_and_not_an_interval(cup, monkeypatch):
    def last_scores_zero(board):
        return replace(board, rows=[*board.rows[:-1], replace(board.rows[-1], bound=Bound.UPPER)])

    rated_as(monkeypatch, last_scores_zero)
    table = cup.decide()
    text = as_table(table)
    assert (text.count(" to "), text.count(" (≤") - text.count("(≤)")) == (2, 1)
    rows = list(csv.DictReader(io.StringIO((cup.final / "standings.csv").read_text())))[:3]
    assert sum(not row["abcs low"] for row in rows) == 1
    assert all(row["abcs high"] for row in rows)


def test_a_board_with_no_decisions_says_why_it_gives_no_points(cup, monkeypatch):
    rated_as(monkeypatch, lambda board: replace(board, rows=[], notes=[NO_DECISIONS]))
    table = cup.decide()
    assert not any(row.points for row in table.rows)
    for text in (as_table(table), cup.front_page()):
        assert f"abcs gives no points. {NO_DECISIONS}" in text
    assert "first place" not in cup.front_page()


def test_a_damaged_record_of_the_standings_is_reported(cup):
    (cup.final / ".standings.json").write_text("{")
    with pytest.raises(ArenaError, match="write it again"):
        read_standings(cup.final)
