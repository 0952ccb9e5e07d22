"""After each of an organiser's commands, the pages, the commands and the files agree."""

import re
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from tests.support.command import wait_until
from tests.support.competition import RANDOM, Service, Team, bot
from tests.support.standings import agreed_standings

SAMPLE = Path(__file__).parents[3] / "stored/v1/after-a-final"


@pytest.fixture
def cup(tmp_path):
    """Owls and larks have played a final. Rooks were disqualified, and idle has no bot."""
    return shutil.copytree(SAMPLE, tmp_path / "cup")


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

        def when_played():
            wait_until(lambda: "provisional" not in service.organise("standings").stderr)
            return after("final", "--workers", 1)

        before = after("log")
        service.organise("team", "reinstate", "rooks")
        rows = when_played()
        assert (bool(rows["rooks"]["rank"]), rows["rooks"]["note"]) == (True, "")
        assert rows["larks"]["points"] == before["larks"]["points"]

        assert after("team", "extend", "owls", "2d")["owls"]["provisional"] == "true"
        assert teams[0].submit(bot(f"{RANDOM}# Better")).passed
        service.organise("team", "extend", "owls", "0")
        rows = when_played()
        assert rows["owls"]["version"] != before["owls"]["version"]
        assert rows["larks"]["points"] == before["larks"]["points"]
