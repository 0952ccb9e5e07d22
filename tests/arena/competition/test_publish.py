"""After each of an organiser's commands, the pages, the commands and the files agree."""

import re
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from arena.store.reader import read
from arena.tournament import play
from tests.support.command import arena
from tests.support.competition import RANDOM, Service, Team, bot
from tests.support.standings import agreed_standings

SAMPLE = Path(__file__).parents[2] / "stored/v1/after-a-final"


@pytest.fixture
def cup(tmp_path):
    """Owls and larks have played a final. Rooks were disqualified, and idle has no bot."""
    return shutil.copytree(SAMPLE, tmp_path / "cup")


def final(cup, *flags, status=0):
    command = "final", cup / "cup.toml", "--out", cup / "results", "--workers", 1
    return arena(*command, *flags, status=status, process=False)


@pytest.mark.slow
def test_every_front_gives_the_same_standings_after_each_command(cup):
    deadline = datetime.now(UTC) - timedelta(days=1)
    file = re.sub(
        "deadline = .*", f"deadline = {deadline.isoformat()}", (cup / "cup.toml").read_text()
    )
    with Service(cup, file) as service:
        teams = [Team(service, name, service.registry.renew(name)) for name in ("owls", "rooks")]

        def after(*command):
            service.organise(*command, process=False)
            return agreed_standings(service, teams)

        winner = next(iter(after("team", "add", "wrens")))
        rows = after("team", "disqualify", winner, "--reason", "copied")
        assert (rows[winner]["rank"], rows[winner]["provisional"]) == ("", "false")
        assert next(iter(rows.values()))["rank"] == "1"
        rows = after("team", "disqualify", winner, "--reason", "late", "--public")
        assert rows[winner]["note"] == "disqualified: late"
        assert after("team", "reinstate", winner)[winner]["rank"] == "1"

        rooks = after("team", "reinstate", "rooks")["rooks"]
        assert (bool(rooks["rank"]), rooks["note"], rooks["provisional"]) == (True, "", "true")
        service.file.write_text(f"{file}weights = {{ abcs = 3 }}")
        best = next(iter(after("final", service.file, "--workers", 1).values()))
        assert (best["points"], best["provisional"]) == ("300.0", "false")

        assert after("team", "extend", "owls", "2d")["owls"]["provisional"] == "true"
        assert teams[0].submit(bot(f"{RANDOM}# Better")).passed
        played = after("team", "extend", "owls", "0")["owls"]
        assert played["provisional"] == "true"
        owls = after("final", "--workers", 1)["owls"]
        assert (owls["version"] != played["version"], owls["provisional"]) == (True, "false")


def test_a_published_final_stays_until_the_next_one_is_over(cup, monkeypatch):
    def state():
        with read(cup / "results/final") as store:
            files = [
                (store.folder / name).read_text() for name in (".standings.json", "standings.csv")
            ]
            return store.count_all(), files, arena("standings", "--out", cup / "results").stdout

    def play_until_ctrl_c(*arguments, **options):
        play_tournament(*arguments, **options)
        raise KeyboardInterrupt

    before, play_tournament = state(), play.play_tournament
    with monkeypatch.context() as patch:
        patch.setattr(play, "play_tournament", play_until_ctrl_c)
        final(cup, "--matches", 2, "--fresh", status=130)
    assert state() == before
    assert "No match was played" in final(cup, "--matches", 2).stderr
    assert state()[0] != before[0]
    assert not (cup / "results/final-unfinished").exists()
    assert (cup / "results/final-old-1/standings.csv").exists()
    assert "Confirmed" in arena("verify", cup / "results/final").stdout
