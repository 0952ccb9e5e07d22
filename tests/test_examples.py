"""The example competitions work as they are."""

import shutil

import pytest

from arena.programs.competition_file import read_competition
from tests.support.command import arena, wait_until
from tests.support.competition import Service, Team, bot
from tests.support.course import table
from tests.support.pages import ROOT

EXAMPLES = ROOT / "examples"


@pytest.mark.parametrize("name", ["course.toml", "contest.toml"])
def test_an_example_is_safe_and_its_total_is_out_of_100(name):
    config = read_competition(EXAMPLES / name)
    assert (config.hosting.sandbox, config.hosting.may_fetch) == (True, False)
    assert config.web_address.is_loopback
    assert (sum(round.weight for round in config.rounds), config.points) == (1, "expected rank")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["course.toml", "contest.toml"])
def test_an_example_takes_a_roster_and_rates_a_bot(tmp_path, name):
    shutil.copy(EXAMPLES / "roster.csv", tmp_path)
    with Service(tmp_path, f"workers = 1\n{(EXAMPLES / name).read_text()}") as service:

        def organise(*command):
            return table(arena(*command, service.file, "--out", service.out, cwd=tmp_path).stdout)

        student, *_ = organise("team", "add", "--csv", "roster.csv", "--students")
        team = Team(service, student["team"], student["token"])
        assert team.submit(bot()).passed

        def rated():
            rows = team.call("GetLeaderboard").boards[0].rows
            return [row.bot for row in rows if row.HasField("elo")]

        wait_until(lambda: team.name in rated())
        assert [bool(row["id"]) for row in organise("grades")] == [True] * 5
