"""What one team sends can't hold up a real service, fill its disk or keep it from starting."""

import json

import pytest

from arena.competition.registry import submissions
from tests.support.command import wait_until
from tests.support.competition import MANIFEST, RANDOM, Service, bot, tar
from tests.support.course import table
from tests.support.web import Visitor

pytestmark = pytest.mark.slow

FILE = """
games = ["abcs"]
workers = 1
drain_time = 0
hosting.sandbox = false
ladder.cap = 4
allowances.stored_size = "1K"
"""


def test_of_many_uploads_only_the_one_in_progress_and_the_newest_are_checked(tmp_path):
    gate = tmp_path / "gate"
    waits = json.dumps(["sh", "-c", f"until [ -e {gate} ]; do sleep 0.1; done"])
    with Service(tmp_path, FILE) as service:
        team = service.team()
        for number in range(10):
            call = team.upload(bot(f"{RANDOM}# {number}", f"build = {waits}"))
            next(update for update in call if update.progress)
            call.cancel()
        wait_until(
            lambda: [each.number for each in submissions.pending(service.registry)] == [1, 10]
        )
        gate.touch()
        wait_until(lambda: not submissions.pending(service.registry))
        status = team.call("GetStatus")
    assert status.entry.number == 10
    verdicts = [each.summary.partition(":")[0] for each in status.submissions]
    assert verdicts == ["Passed", *["Not checked"] * 8, "Passed"]


def test_a_version_past_the_quota_is_deleted_until_it_is_sent_again(tmp_path):
    with Service(tmp_path, FILE) as service:
        team = service.team()
        for number in range(3):
            assert team.submit(bot(f"{RANDOM}# {number}")).passed
        assert len(list(service.out.glob("bots/*.tar"))) == 2 + 1  # The other is `random`.
        refusal = Visitor(service.web, team).post("team/restore", number=1)
        assert (refusal.status_code, "no longer kept" in refusal.text) == (400, True)
        assert team.submit(bot(f"{RANDOM}# 0")).passed
        deleted = [each.number for each in team.call("GetStatus").submissions if each.deleted]
    assert deleted == [2]


def test_an_upload_that_is_abandoned_while_it_is_unpacked_leaves_nothing(tmp_path):
    files = {f"data/{number}": "" for number in range(5000)} | {"bot.toml": MANIFEST}
    with Service(tmp_path, FILE) as service:
        call = service.team().upload(tar(files), check_only=True)
        wait_until(lambda: list(service.out.glob("uploads/*/*/data")))
        call.cancel()
        wait_until(lambda: not any(service.out.glob("uploads/*")))
    assert list(service.out.glob("uploads/*")) == []


def test_a_stored_manifest_that_cannot_be_read_harms_only_its_own_bot(tmp_path):
    huge = '{"name":"a","run":["python","bot.py"],"memory":"1073741822926258176.0000000000K"}'
    service = Service(tmp_path, FILE)
    with service:
        for name in ("sound", "huge", "damaged"):
            assert service.team(name).submit(bot()).passed
    with service.registry.transaction() as sql:
        query = "UPDATE submissions SET manifest = ? WHERE team = ?"
        sql.executemany(query, [(huge, "huge"), ("{", "damaged")])
    with service:
        assert "damaged" in service.organise("team", "list").stdout
    service.organise("final", "--workers", 1, "--matches", 12)
    rows = table(service.organise("standings", "--format", "csv").stdout)
    assert {row["team"] for row in rows if float(row["points"])} == {"sound", "huge"}
    assert "huge" in service.organise("grades").stdout
