"""Backups, and with them the parts of a real service that only its organiser sees."""

import shutil
import sqlite3
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from threading import Event
from urllib.request import ProxyHandler, build_opener

import pytest
from prometheus_client.parser import text_string_to_metric_families

from arena.competition.intake.kept import archive_of
from arena.competition.registry import backup as backups
from arena.competition.registry.backup import back_up
from arena.competition.registry.registry import Registry
from arena.competition.registry.submissions import of_all_teams
from arena.store.reader import read
from tests.support.command import arena, count_matches, wait_until
from tests.support.competition import RANDOM, Service, Team, bot
from tests.support.course import Course
from tests.support.submissions import send

RELEASED = Path(__file__).parents[3] / "stored/v1/folder"
CUP = """
games = ["abcs"]
workers = 1
hosting = { sandbox = false }
ladder = { cap = 1_000_000, precision = 0.1 }
"""


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_copy_has_the_files_of_every_submission_however_fast_they_come(tmp_path):
    registry, done = Registry(tmp_path / "cup", create=True), Event()
    registry.add_teams(["owls"])

    def keep_sending():
        number = 0
        while not done.is_set():
            number += 1
            send(
                registry,
                "owls",
                {"bot.py": str(number)},
                passes=bool(number % 2),
                failed_size=1 << 30,
            )

    with ThreadPoolExecutor(1) as thread:
        sending = thread.submit(keep_sending)
        try:
            for number in range(1, 6):
                wait_until(lambda n=number: sending.done() or len(of_all_teams(registry)) >= 2 * n)
                back_up(registry.folder, tmp_path / str(number))
        finally:
            done.set()
        sending.result()
    for number in range(1, 6):
        copy = Registry(tmp_path / str(number))
        assert len(of_all_teams(copy)) >= 2 * number
        assert all(archive_of(copy, submission) for submission in of_all_teams(copy))


def test_a_copy_gives_the_same_grades_and_keeps_its_links_and_its_secrets(tmp_path):
    course = Course(tmp_path)
    for team in ("owls", "larks"):
        course.send(team, team)
    course.fill_final(2)
    (tmp_path / "course/old-ladders/1").mkdir(parents=True)
    (tmp_path / "course/old-ladders/1/bots").symlink_to("../../bots")
    course.arena("backup", "--to", "backups/one")
    copy = tmp_path / "backups/one"
    assert arena("grades", "--out", copy).stdout == course.arena("grades").stdout
    assert (copy / "old-ladders/1/bots").resolve() == copy / "bots"
    assert stat.S_IMODE(copy.stat().st_mode) == 0o700
    assert "not an empty folder" in course.arena("backup", "--to", copy, status=2).stderr
    assert "is inside" in course.arena("backup", "--to", "course/copy", status=2).stderr


def test_a_backup_before_an_upgrade_stays_in_the_old_format(tmp_path):
    folder = shutil.copytree(RELEASED, tmp_path / "cup")
    before = contents(folder)
    arena("backup", folder, "--to", tmp_path / "copy")
    assert contents(folder) == before
    with closing(sqlite3.connect(tmp_path / "copy/competition.sqlite")) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (1,)
    assert "Confirmed 20 matches" in arena("verify", tmp_path / "copy").stdout


def test_a_damaged_database_gives_no_backup(tmp_path):
    folder = shutil.copytree(RELEASED, tmp_path / "cup")
    with (folder / "arena.sqlite").open("r+b") as database:
        database.seek(-16384, 2)
        database.write(b"\xff" * 16384)
    assert "is damaged" in arena("backup", folder, "--to", tmp_path / "copy", status=2).stderr
    assert list(tmp_path.iterdir()) == [folder]


def get(service, path):
    with build_opener(ProxyHandler({})).open(service.web + path) as response:
        return response.read().decode()


def deals_in(folder):
    with read(folder) as store:
        return {group[0].id.group for each in store.lineups() for group in store.groups(each)}


@pytest.mark.slow
def test_a_service_that_is_restored_from_a_live_backup_goes_on(tmp_path):
    with Service(tmp_path, CUP) as service:
        owls, larks = service.team("owls"), service.team("larks")
        assert owls.submit(bot()).passed
        assert not owls.submit(bot("raise SystemExit('broken')")).passed
        wait_until(lambda: service.row("abcs", "owls"))
        # This copy of the owls' code can't finish its check until the backup has been made.
        gate = tmp_path / "gate"
        waits = f'build = ["sh", "-c", "until [ -e {gate} ]; do sleep 0.1; done"]\n'
        next(upload := larks.upload(bot(RANDOM, waits)))
        service.organise("backup", "--to", tmp_path / "backup")

        assert get(service, "healthz") == "ok\n"
        families = text_string_to_metric_families(get(service, "metrics"))
        metrics = {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}
        states = "pending", "qualified", "failed"
        assert [metrics["arena_submissions", state] for state in states] == [1, 1, 1]
        assert (metrics["arena_teams",], metrics["arena_healthy",]) == (2, 1)
        assert metrics["arena_ladder_matches", "abcs"] > 0
        assert metrics["process_resident_memory_bytes",] > 0

        gate.touch()
        assert list(upload)[-1].verdict.passed
        saved = deals_in(tmp_path / "backup")
        wait_until(lambda: deals_in(service.out) - saved)
    lost = deals_in(service.out) - saved
    shutil.rmtree(service.out)
    shutil.copytree(tmp_path / "backup", service.out)

    before = count_matches(service.out)
    with service:
        assert len(Team(service, "owls", owls.token).call("GetStatus").submissions) == 2
        wait_until(lambda: service.row("abcs", "larks"))
    assert count_matches(service.out) > before > 0
    assert saved <= deals_in(service.out)
    assert not lost & deals_in(service.out)
    assert "same code, in this order: owls (submission 1), larks" in service.log
    assert "Confirmed" in arena("verify", service.out).stdout
    service.organise("team", "export", "--to", tmp_path / "code", "--history")
    assert "broken" in (tmp_path / "code/owls/002-failed/bot.py").read_text()


def test_a_final_that_is_published_during_a_backup_is_in_it(tmp_path, monkeypatch):
    def publish_and_lock(registry):
        course.fill_final(1)
        return lock(registry)

    course, lock = Course(tmp_path), backups._locked
    course.enter("owls", "larks")
    course.fill_final(1)
    monkeypatch.setattr(backups, "_locked", publish_and_lock)
    back_up(course.out, tmp_path / "backup")
    assert (tmp_path / "backup/final").resolve() == tmp_path / "backup/finals/2"
