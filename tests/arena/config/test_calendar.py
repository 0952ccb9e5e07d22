from datetime import datetime

import pytest

from arena.competition.registry.records import Receipt, SubmissionState, Team
from arena.competition.rules.lateness import lateness
from arena.competition.rules.rounds import rounds_in_file
from arena.config.calendar import ExtraTime
from arena.programs.competition_file import read_competition
from engine.errors import BadInput

BERLIN = 'timezone = "Europe/Berlin"\n'
"""Its clocks change on 31 March and 27 October 2030."""


def first_round(tmp_path, text):
    (tmp_path / "cup.toml").write_text(f'games = ["abcs"]\n{text}')
    return rounds_in_file(read_competition(tmp_path / "cup.toml"))[0]


def team(extra="0"):
    return Team("owls", None, {1: ExtraTime.parse(extra)}, None)


@pytest.mark.parametrize(
    ("zone", "deadline", "extra", "due"),
    [
        (BERLIN, "2030-10-25T18:00:00", "7d", "2030-11-01T18:00:00+01:00"),
        (BERLIN, "2030-10-25T16:00:00Z", "7d", "2030-11-01T18:00:00+01:00"),
        (BERLIN, "2030-03-29T18:00:00", "7d", "2030-04-05T18:00:00+02:00"),
        (BERLIN, "2030-03-29T18:00:00", "48h", "2030-03-31T19:00:00+02:00"),
        (BERLIN, "2030-10-25T18:00:00", "2d30m", "2030-10-27T18:30:00+01:00"),
        (BERLIN, "2030-10-27T02:30:00", "0", "2030-10-27T02:30:00+01:00"),
        (BERLIN, "2030-03-31T02:30:00", "0", "2030-03-31T03:30:00+02:00"),
        ("", "2030-10-25T18:00:00+02:00", "7d", "2030-11-01T19:00:00+02:00"),
        ("", "2030-11-01T18:00:00-04:00", "7d", "2030-11-08T19:00:00-04:00"),
        ("", "2030-03-29T18:00:00+01:00", "7d", "2030-04-05T18:00:00+01:00"),
        ("", "2030-06-01T18:00:00+02:00", "1.5d", "2030-06-03T06:00:00+02:00"),
    ],
)
def test_days_follow_the_calendar_and_hours_are_exact(tmp_path, zone, deadline, extra, due):
    for text in (f"deadline = {deadline}", f'rounds = [{{ name = "A", deadline = {deadline} }}]'):
        assert first_round(tmp_path, zone + text).due_for(team(extra)).isoformat() == due


@pytest.mark.parametrize(
    "deadline", [f"{BERLIN}deadline = 2030-10-26T18:00:00", "deadline = 2030-10-26T18:00:00+02:00"]
)
def test_a_day_of_lateness_ends_at_the_deadlines_hour_after_the_clocks_go_back(tmp_path, deadline):
    round = first_round(tmp_path, f'{deadline}\nlate = {{ period = "2d", penalty = 10 }}')

    def penalty(moment):
        received = datetime.fromisoformat(moment).timestamp()
        sent = [Receipt(1, received, "files", SubmissionState.QUALIFIED)]
        return lateness(round, team(), sent, 1).penalty

    assert [penalty(f"2030-10-27T18:00:0{second}+01:00") for second in (0, 1)] == [10, 20]
    assert round.closes_for(team()) == datetime.fromisoformat("2030-10-28T18:00:00+01:00")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("deadline = 2030-10-26T18:00:00", "timezone"),
        ('rounds = [{ name = "A", deadline = 2030-10-26T18:00:00 }]', "timezone"),
        (f"{BERLIN}deadline = 2030-10-26", "a date and a time"),
        ('timezone = "Berlin"', "Europe/Berlin"),
        ('timezone = "../../etc/passwd"', "no time zone"),
    ],
)
def test_a_time_that_could_mean_several_moments_is_refused(tmp_path, text, words):
    with pytest.raises(BadInput, match=words):
        first_round(tmp_path, text)
