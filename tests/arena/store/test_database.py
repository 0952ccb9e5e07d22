import shutil
import sqlite3
import subprocess
import threading
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from arena.store import database, writer
from arena.store.migrations import COMPETITION
from arena.store.reader import read
from arena.store.writer import archive_folder, write
from engine.errors import ArenaError
from tests.support.command import ARENA


@pytest.fixture
def folder(tmp_path):
    with write(tmp_path / "results") as store:
        store.set_settings({"run": 1})
    return store.folder


def run_in_the_file_alone(folder):
    copy = folder.with_name("published")
    copy.mkdir(exist_ok=True)
    subprocess.run(["cp", folder / "arena.sqlite", copy], check=True)  # Our locks stay intact.
    with read(copy) as store:
        return store.settings()["run"]


def test_the_file_is_complete_when_a_run_ends_beside_an_idle_connection(folder):
    uri = f"{(folder / 'arena.sqlite').as_uri()}?mode=ro"
    with closing(sqlite3.connect(uri, uri=True)) as other:
        other.execute("SELECT count(*) FROM settings").fetchall()
        with write(folder) as store:
            store.set_settings({"run": 2})
        assert run_in_the_file_alone(folder) == 2


def test_a_reader_that_outlasts_the_run_completes_the_file(folder, monkeypatch, caplog):
    monkeypatch.setattr(database, "_CHECKPOINT_SECONDS", 0.01)
    with ExitStack() as stack:
        with write(folder) as store:
            reader = stack.enter_context(read(folder))
            store.set_settings({"run": 2})
        assert 'only in "arena.sqlite-wal"' in caplog.text
        assert reader.settings() == {"run": 1}
    assert run_in_the_file_alone(folder) == 2
    assert not list(folder.glob("arena.sqlite-*"))


@pytest.mark.parametrize("suffixes", [[""], ["", "-wal"], ["", "-wal", "-shm"]], ids=str)
def test_a_read_only_copy_opens_with_all_that_its_files_hold(tmp_path, suffixes):
    released = Path(__file__).parents[2] / "stored/v1/folder"
    source, copy = shutil.copytree(released, tmp_path / "source"), tmp_path / "copy"
    copy.mkdir()
    with closing(sqlite3.connect(source / "arena.sqlite", isolation_level=None)) as running:
        running.execute("DELETE FROM matches WHERE counter = 1")
        for suffix in suffixes:
            shutil.copy(source / f"arena.sqlite{suffix}", copy)
    # File permissions don't stop root, so the folder is mounted read-only.
    mounted = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", copy, copy]
    done = subprocess.run([*mounted, ARENA, "verify", copy], capture_output=True, text=True)
    assert f"Confirmed {10 if '-wal' in suffixes else 20} matches" in done.stdout, done.stderr


def test_on_windows_a_folder_is_renamed_only_once_our_lock_is_closed(folder, monkeypatch):
    def rename_as_windows_does(self, target):
        open_files = [path.resolve() for path in Path("/proc/self/fd").iterdir()]
        if any(path.is_relative_to(self) for path in open_files):
            raise PermissionError
        return shutil.move(self, target)

    monkeypatch.setattr(writer, "_WINDOWS", True)
    monkeypatch.setattr(Path, "rename", rename_as_windows_does)
    with read(folder), pytest.raises(ValueError, match="another program has a file open"):
        archive_folder(folder)
    assert (archive_folder(folder) / "arena.sqlite").is_file()


def test_the_switch_to_a_write_ahead_log_waits_for_another_writer(tmp_path):
    path = tmp_path / "new.sqlite"
    with closing(sqlite3.connect(path, check_same_thread=False)) as other:
        other.execute("BEGIN IMMEDIATE")
        release = threading.Timer(0.2, other.rollback)
        release.start()
        with closing(database.open_for_writing(path, COMPETITION)) as connection:
            assert connection.execute("PRAGMA journal_mode").fetchone() == ("wal",)
        release.join()


@pytest.mark.parametrize("opener", [read, write])
def test_an_sqlite_that_is_too_old_is_refused_with_the_version_needed(folder, monkeypatch, opener):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 33, 0))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.33.0")
    with pytest.raises(ArenaError, match=r"SQLite 3\.33\.0.* needs 3\.34 or later"), opener(folder):
        pass
