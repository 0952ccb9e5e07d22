"""The rules of rounds, with results that are filled in and no process."""

import csv
import io
import re
import time
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from arena.competition import entries, ladder_setup
from arena.competition.final import is_due, prepare_final
from arena.competition.preflight import warn_of_guessable_seed
from arena.competition.publish import publish, publish_final
from arena.competition.registry import Registry, SubmissionState
from arena.competition.rounds import find_round, open_round
from arena.competition.scoreboard import Scoreboard
from arena.competition.served_file import save_copy
from arena.config.competition import Competition, read_competition
from arena.store.reader import read
from arena.store.writer import write
from engine.errors import BadInput
from leaderboards.site import paths
from leaderboards.standings import Leaderboard
from tests.support.command import arena, exported
from tests.support.reports import Parsed, fill, package

HOUR = 3600
NOW = time.time()


def week(number, hours, keys=""):
    """A round whose deadline is so many hours from now."""
    deadline = datetime.fromtimestamp(NOW + hours * HOUR, UTC).isoformat()
    return f'[[rounds]]\nname = "Week {number}"\ndeadline = {deadline}\n{keys}\n'


class Course:
    def __init__(self, folder):
        self.file, self.out = folder / "course.toml", folder / "results"
        self.registry = Registry(self.out, create=True)
        self.registry.add_teams(["owls", "larks"])

    def serve(self, *text):
        """Does all that `arena serve` does before it plays, and returns the rounds."""
        self.file.write_text(
            'out = "results"\ngames = ["abcs"]\nhosting.sandbox = false\n' + "".join(text)
        )
        self.config = read_competition(self.file)
        rounds = ladder_setup.rounds_to_serve(self.config)
        ladder_setup.set_up_ladders(self.config, self.registry, rounds)
        save_copy(self.registry, self.file)
        return rounds

    def submit(self, team, files, round, hours):
        sent = self.registry.add_submission(
            package(team, files), "", NOW + hours * HOUR, round.number
        )
        self.registry.record_verdict(
            replace(sent, state=SubmissionState.QUALIFIED, terms=round.terms)
        )

    def entered(self, round):
        return {team: bot.files for team, bot in entries.entrants(self.registry, round).items()}

    def play_final(self, round):
        plan = prepare_final(self.config, self.registry, round, None, fresh=False)
        fill(plan.config.out, round.config.games, plan.boards[0].bots, 3)
        return publish_final(self.registry, round, plan, is_rehearsal=False)


@pytest.fixture
def course(tmp_path):
    return Course(tmp_path)


def test_a_teams_last_bot_carries_over_and_a_later_one_does_not_go_back(course):
    one, two = course.serve(week(1, -1), week(2, 1))
    course.submit("owls", "a", one, -3)
    course.submit("larks", "b", one, -2)
    course.submit("owls", "c", two, 0)
    assert course.entered(one) == {"owls": "a", "larks": "b"}
    assert course.entered(two) == {"owls": "c", "larks": "b"}


@pytest.mark.parametrize("change", ["move_time = 0.5", 'games = ["dice"]', 'hosting.memory = "2G"'])
def test_a_bot_must_qualify_again_where_the_terms_have_changed(course, change):
    one, two, three = course.serve(week(1, -1), week(2, 1, change), week(3, 2, "weight = 2"))
    course.submit("owls", "a", one, -2)
    assert (course.entered(two), course.entered(three)) == ({}, {"owls": "a"})
    (entry,) = entries.awaiting_recheck(course.registry, two)
    entries.record_recheck(course.registry, two, replace(entry, state=SubmissionState.FAILED))
    notes = {row.team: row.note for row in Scoreboard(course.registry).standings(two).rows}
    assert notes["owls"] == "its bot failed the check for this round"
    entries.record_recheck(course.registry, two, replace(entry, state=SubmissionState.QUALIFIED))
    assert course.entered(one) == course.entered(two) == {"owls": "a"}


def test_extra_time_is_for_one_round_and_may_be_given_after_the_submission(course):
    rounds = one, two = course.serve(week(1, -1), week(2, 1))
    course.submit("larks", "a", one, -2)
    course.submit("owls", "b", two, -0.5)
    assert not is_due(course.registry, one), "One bot can't play a final."
    course.registry.extend("owls", 1.5 * HOUR, 1)
    assert course.entered(one) == {"larks": "a", "owls": "b"}
    assert [open_round(rounds, team, NOW) for team in course.registry.teams()] == [two, one]
    assert open_round(rounds, course.registry.team("owls"), NOW + 1.1 * HOUR) is None
    assert not is_due(course.registry, one)
    course.registry.extend("owls", 0.75 * HOUR, 1)
    assert is_due(course.registry, one)


def test_a_final_waits_for_the_checks_of_its_own_round_only(course):
    one, two = course.serve(week(1, -1), week(2, 1))
    for team in ("owls", "larks"):
        course.submit(team, team, one, -2)
    course.registry.add_submission(package("owls"), "", NOW, two.number)
    assert is_due(course.registry, one)
    course.registry.add_submission(package("larks"), "", NOW - 2 * HOUR, one.number)
    assert "from larks are still to be checked" in entries.open_reason(course.registry, one)


def test_withdrawing_leaves_the_rounds_that_are_over_as_they_are(course):
    one, two = course.serve(week(1, -1), week(2, 1))
    course.submit("owls", "a", one, -2)
    entries.withdraw(course.registry, course.registry.team("owls"))
    assert (course.entered(one), course.entered(two)) == ({"owls": "a"}, {})
    course.submit("owls", "b", two, 0)
    assert course.entered(two) == {"owls": "b"}


def test_a_round_that_is_over_keeps_its_games_and_limits_when_the_file_changes(course):
    course.serve(week(1, -1, 'games = ["dice"]'), week(2, 1))
    course.serve("move_time = 5\n", week(1, -1), week(2, 1), week(3, 2))
    rounds = Scoreboard(course.registry).rounds
    played = [(*round.config.games, round.config.move_time) for round in rounds]
    assert played == [("dice", 1), ("abcs", 5), ("abcs", 5)]


def test_a_round_that_has_begun_can_be_renamed_but_not_moved_or_removed(course):
    course.serve(week(1, -1), week(2, 1), week(3, 2))
    for text in ([week(2, 1), week(3, 2)], [week(1, -1)], [week(1, -1), week(3, 2)], []):
        with pytest.raises(BadInput, match="must keep that place"):
            course.serve(*text)
    rounds = course.serve(week("one", -1), week(2, 1), week(4, 1.5), week(3, 2))
    assert find_round(rounds, "week ONE") == find_round(rounds, "1") == rounds[0]
    with pytest.raises(BadInput, match="Week one"):
        find_round(rounds, "Week on")


def test_new_limits_within_a_round_keep_the_old_ladder_and_check_the_bots_again(course):
    (before,) = course.serve(week(1, 1))
    course.submit("owls", "a", before, 0)
    fill(before.folder, ["abcs"], [package("owls", "a"), "random"])
    (after,) = course.serve(week(1, 1, "move_time = 0.5"))
    (old,) = after.old_ladders
    assert len({row["match"] for row in exported(old)}) == 4
    with read(after.folder) as store:
        assert (store.count_all(), store.settings()["move_time"]) == (0, 0.5)
    assert len(entries.awaiting_recheck(course.registry, after)) == 1


def test_serve_refuses_new_limits_until_the_organiser_says_so(course):
    (round,) = course.serve(week(1, 1))
    fill(round.folder, ["abcs"], ["owls", "random"])
    course.file.write_text(course.file.read_text() + "move_time = 0.5")
    command = "serve", course.file, "--listen", "127.0.0.1:0", "--workers", 1
    said = arena(*command, status=2).stderr
    assert re.search("Week 1: .*move_time 1 s, not 0.5 s.*--new-ladder", said)
    assert not round.old_ladders


def test_the_overall_standings_weigh_each_round_whatever_its_number_of_boards(course):
    second = "weight = 3\nweights = { abcs = 5 }"
    one, two, _ = course.serve(week(1, -2), week(2, -1, second), week(3, 1))
    for team in ("owls", "larks"):
        course.submit(team, team, one, -3)
    assert Scoreboard(course.registry).overall() is None
    first, second = (
        {row.team: row.points for row in course.play_final(r).rows} for r in (one, two)
    )
    assert max(second.values()) == 500
    said = arena("standings", course.file, "--format", "csv")
    rows = list(csv.DictReader(io.StringIO(said.stdout)))
    assert {row["team"]: float(row["points"]) for row in rows} == {
        team: first[team] + 3 * second[team] / 5 for team in first
    }
    assert [float(row["Week 1 points"]) for row in rows] == [first[row["team"]] for row in rows]
    assert "The final of Week 3 is still to come" in said.stderr
    assert (course.out / "standings.csv").read_text() == said.stdout
    page = (course.out / "standings.html").read_text()
    assert "Provisional standings" in page
    assert re.findall("<td><b>(.*)</b>", page) == [f"{float(row['points']):.1f}" for row in rows]
    course.serve(week(1, -2), week(2, -1, "weight = 0"), week(3, 1, "weight = 0"))
    publish(course.registry)
    assert arena("standings", course.file).stdout.startswith("Final overall standings")
    assert "true" not in (course.out / "standings.csv").read_text()
    assert "Final standings" in (course.out / "standings.html").read_text()


def test_a_baseline_plays_in_the_final_and_takes_no_rank(course):
    (round,) = course.serve(week(1, -1, 'final.baselines = ["random"]'))
    with write(round.folder) as ladder:
        ladder.register_versions([package("random")], None)
    for team in ("owls", "larks"):
        course.submit(team, team, round, -2)
    table = course.play_final(round)
    assert {row.team for row in table.rows} == {"owls", "larks"}
    assert (table.rows[0].rank, table.rows[0].points) == (1, 100)
    page = Parsed((round.final_folder / "site" / paths.bot("random")).read_text()).text
    assert ("Matches 12" in page, "Rank" in page) == (True, False)


def test_a_teams_page_has_its_time_of_entry_and_the_rank_of_the_standings(course, monkeypatch):
    monkeypatch.setattr(Leaderboard, "strengths", lambda board: {row.bot: 0 for row in board.rows})
    (round,) = course.serve(week(1, -1))
    for team in ("owls", "larks"):
        course.submit(team, team, round, -48)
    course.play_final(round)
    for team in ("owls", "larks"):
        page = Parsed((round.final_folder / "site" / paths.bot(team)).read_text()).text
        assert "Rank 1 of 2" in page
        assert f"entered {datetime.fromtimestamp(NOW - 48 * HOUR, UTC):%Y-%m-%d %H:%M}" in page


@pytest.mark.parametrize(
    ("seed", "warnings"),
    [
        (None, 0),
        (2025, 1),
        ("spring-cup", 1),
        ("a" * 40, 1),
        ("5f1c9e07b3a2486dd0c47e91a6b8f325", 0),
    ],
)
def test_a_seed_that_is_easy_to_guess_gets_a_warning(seed, warnings, caplog):
    warn_of_guessable_seed(Competition(games=["abcs"], seed=seed))
    assert len(caplog.messages) == warnings
