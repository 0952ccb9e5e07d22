import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from arena.store.database import open_for_reading, open_for_writing
from arena.store.migrations import COMPETITION, RESULTS
from engine.errors import BadInput

RELEASED = Path(__file__).parents[2] / "stored/v1/folder"
LARGE_MIGRATION = """
CREATE TABLE filler (text TEXT DEFAULT ';');  -- A semicolon; it ends no statement.
INSERT INTO filler (text) WITH RECURSIVE n(i) AS (VALUES (1) UNION SELECT i + 1 FROM n LIMIT 4000)
SELECT zeroblob(2000) FROM n;
UPDATE filler SET text = '' WHERE rowid = 1;
"""
UPGRADE = """
import os, resource, sqlite3, sys
from pathlib import Path
from arena.store.database import translate_errors
from arena.store.migrations import Schema
path, folder, application_id, accident = sys.argv[1:]
connection = sqlite3.connect(path)
if accident == "kill":
    connection.set_trace_callback(lambda sql: "UPDATE filler" in sql and os.kill(os.getpid(), 9))
else:
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))
with translate_errors(Path(path)):
    Schema(Path(folder), int(application_id)).upgrade(connection, Path(path))
"""


@pytest.fixture(params=["arena.sqlite", "competition.sqlite"])
def path(request, tmp_path):
    return Path(shutil.copy(RELEASED / request.param, tmp_path))


@pytest.fixture
def schema(path, tmp_path_factory):
    """The file's real migrations, and then one that is too large for SQLite's page cache."""
    real = RESULTS if path.name == "arena.sqlite" else COMPETITION
    folder = shutil.copytree(real.folder, tmp_path_factory.mktemp("schema") / "scripts")
    (folder / f"{real.version + 1:03}_filler.sql").write_text(LARGE_MIGRATION)
    return replace(real, folder=folder)


def dump(path):
    with closing(sqlite3.connect(path)) as connection:
        return [*connection.execute("PRAGMA user_version"), *connection.iterdump()]


def filler_rows(connection):
    return connection.execute("SELECT count(*) FROM filler").fetchone()[0]


def test_an_upgraded_file_has_the_same_tables_as_a_new_one(path, schema):
    def columns(file):
        with closing(open_for_writing(file, schema)) as connection:
            query = "SELECT t.name, c.* FROM sqlite_master t, pragma_table_info(t.name) c"
            return sorted(connection.execute(query))

    assert columns(path) == columns(path.with_name("new.sqlite"))


@pytest.mark.parametrize("accident", ["kill", "full disk"])
def test_an_interrupted_upgrade_changes_nothing_and_works_the_next_time(path, schema, accident):
    before = dump(path)
    arguments = path, schema.folder, str(schema.application_id), accident
    done = subprocess.run([sys.executable, "-c", UPGRADE, *arguments], capture_output=True)
    if accident == "kill":
        assert done.returncode == -9
        assert Path(f"{path}-wal").stat().st_size > 1 << 20
    else:
        assert b"What is stored is safe" in done.stderr
    assert dump(path) == before
    with closing(open_for_writing(path, schema)) as connection:
        assert filler_rows(connection) == 4000


def test_a_reader_keeps_its_snapshot_while_writers_race_to_upgrade(path, schema):
    with closing(sqlite3.connect(path)) as reader:
        reader.execute("BEGIN")
        before = list(reader.iterdump())
        with ThreadPoolExecutor(4) as threads:
            list(threads.map(lambda _: open_for_writing(path, schema).close(), range(4)))
        assert list(reader.iterdump()) == before
        reader.rollback()
        assert filler_rows(reader) == 4000


def test_a_reader_sees_the_current_format_and_leaves_an_old_file_unchanged(path, schema):
    before = path.read_bytes()
    with open_for_reading(path, schema) as connection:
        assert filler_rows(connection) == 4000
        with pytest.raises(sqlite3.OperationalError, match="readonly"):
            connection.execute("DELETE FROM filler")
    assert [file.read_bytes() for file in path.parent.iterdir()] == [before]


def test_another_programs_database_is_refused_and_left_unchanged(path, schema):
    path.unlink()
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("CREATE TABLE recipes (name)")
    before = path.read_bytes()
    with pytest.raises(BadInput, match="database of another program"):
        open_for_writing(path, schema)
    assert path.read_bytes() == before


def test_two_migrations_with_one_number_are_refused(schema):
    (schema.folder / "001_twin.sql").touch()
    with pytest.raises(RuntimeError, match="must start with 002_"):
        assert schema.version
