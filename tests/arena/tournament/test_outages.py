"""A bot that says that it is unavailable loses nothing, except in a competition."""

import pytest

from arena.cli.faults import summarise_faults
from arena.config.settings import RunSettings
from arena.store.reader import read
from tests.support.command import exported
from tests.support.counting import BOARD, BOT, play
from tests.support.local import play_locally, stored_faults


def test_an_outage_is_not_rated_and_resuming_gives_the_results_of_a_run_with_none(tmp_path):
    said = play(tmp_path, "--matches", 40, down=10).stderr
    missing = 20 - len({row["group"] for row in exported(tmp_path / "results")})
    assert f"unavailable in {missing} groups. The last reason was: The provider is down." in said
    assert "unavailable" not in play(tmp_path, "--matches", 40).stderr
    play(tmp_path, "--matches", 40, "--out", "whole")
    assert exported(tmp_path / "results") == exported(tmp_path / "whole")
    assert not stored_faults(tmp_path / "results")


def test_a_bot_that_never_works_is_left_out_with_its_reason(tmp_path):
    said = play(tmp_path, down=100, status=1).stderr
    assert f"left out of {BOARD}: it said that it is unavailable: The provider is down." in said


@pytest.mark.slow
@pytest.mark.parametrize("schedule", ["round-robin", "adaptive", "swiss", "knockout"])
def test_a_lasting_outage_ends_every_schedule_and_a_later_run_completes_it(tmp_path, schedule):
    play(tmp_path, "--matches", 2)
    flags = "--matches", 200, "--schedule", schedule
    said = play(tmp_path, *flags, down=100)
    assert "counting stays unavailable" in said.stderr
    assert len(exported(tmp_path / "results")) == 4
    assert "unavailable" not in play(tmp_path, *flags).stderr
    assert len(exported(tmp_path / "results")) > 100


def test_a_duel_goes_on_past_an_outage(tmp_path):
    done = play(tmp_path, "--matches", 100, command="duel", down=10, status=4)
    assert "since some matches are not played yet" in done.stdout
    deals = [int(row["match"].split("-")[1]) for row in exported(tmp_path / "results/duels")]
    assert len(set(deals)) < max(deals) > 40


def test_in_a_competition_it_is_a_fault_whose_reason_is_only_in_the_log(tmp_path, monkeypatch):
    monkeypatch.setattr(RunSettings, "is_competition", True)
    (bot := tmp_path / "down.py").write_text(BOT.replace('"DOWN", 0', '"DOWN", 100'))
    folder = play_locally(tmp_path / "results", [BOARD], [bot, "random"], 1)
    with read(folder) as store:
        faults = [stored.fault for stored in store.faults()]
        (summary,) = summarise_faults(store)
    assert summary.startswith("down said that it is unavailable in 2 of 2 matches.")
    assert [(fault.kind, fault.detail, fault.log.strip()) for fault in faults] == 2 * [
        ("unavailable", "said that it is unavailable", "The provider is down.")
    ]
    assert {row["rank"] for row in exported(folder) if row["bot"] == "down"} == {"2"}
