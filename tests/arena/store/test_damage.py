import csv
import gc
import io
import os
import random
import shutil
import sqlite3
from contextlib import closing

import pytest

from arena.store.database import open_for_writing
from arena.store.migrations import RESULTS
from arena.store.reader import read
from engine.errors import BadInput
from tests.support.command import arena, exported
from tests.support.local import play_locally

PAGE = 16384


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    """Its matches fill several pages at the end of the file."""
    folder, bots = tmp_path_factory.mktemp("sound"), ["ann=random", "bob=random"]
    return play_locally(folder, ["higgins:max_rounds=1"], bots, 700)


@pytest.fixture
def folder(sound, tmp_path):
    return shutil.copytree(sound, tmp_path / "copy")


def alter(folder, statement):
    with closing(sqlite3.connect(folder / "arena.sqlite")) as database, database:
        database.execute(statement)


def salvaged(folder):
    done = arena("export", folder, status=2)
    return list(csv.DictReader(io.StringIO(done.stdout))), done.stderr


@pytest.mark.parametrize("value", ["x'00'", "substr(seats, 22)", "'text'", "7"])
def test_a_damaged_match_is_named_and_the_others_stay_readable(sound, folder, value):
    alter(folder, f"UPDATE matches SET seats = {value} WHERE counter = 5 AND rotation = 1")
    rows, said = salvaged(folder)
    assert rows == [row for row in exported(sound) if not row["group"].endswith("-5")]
    damaged = rows[0]["group"].removesuffix("0") + "5-1"
    assert f"is damaged: match {damaged} can't be read" in said
    assert damaged in arena("leaderboard", folder, status=2).stderr
    assert "damaged" in arena("replay", folder, "--match", damaged, status=2).stderr
    assert rows[-1]["match"] in arena("replay", folder, "--match", rows[-1]["match"]).stdout


@pytest.mark.parametrize("accident", ["a page is overwritten", "the file is cut short"])
def test_only_the_matches_on_a_lost_page_are_lost(sound, folder, accident):
    path = folder / "arena.sqlite"
    with path.open("r+b") as file:
        if accident == "the file is cut short":
            file.truncate(path.stat().st_size - PAGE)
        else:
            file.seek(-2 * PAGE, 2)
            file.write(random.Random(1).randbytes(PAGE))
    everything = exported(sound)
    rows, said = salvaged(folder)
    assert 0.5 * len(everything) < len(rows) < len(everything)
    assert {tuple(row.values()) for row in rows} < {tuple(row.values()) for row in everything}
    first_lost = min({row["group"] for row in everything} - {row["group"] for row in rows}, key=len)
    assert f"is damaged: the groups from {first_lost.partition('-')[0]}-" in said
    verified = arena("verify", folder, status=1)
    assert "it is damaged" in verified.stdout
    assert f"The other {len(rows) // 2:,} were confirmed" in verified.stderr


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE lineups SET members = '[\"ann'",
        "UPDATE versions SET manifest = '{}'",
        "UPDATE versions SET name = CAST(x'ff' AS TEXT)",
        "UPDATE settings SET value = 'x'",
        "UPDATE boards SET roles = '7'",
        "DELETE FROM versions",
    ],
)
def test_damage_to_another_table_is_reported_as_damage(folder, statement):
    alter(folder, statement)
    assert "is damaged" in arena("leaderboard", folder, status=2).stderr


def test_a_file_that_ends_inside_a_page_is_reported_and_not_written_to(folder):
    path = folder / "arena.sqlite"
    os.truncate(path, path.stat().st_size - PAGE // 3)
    before = path.read_bytes()
    _, said = salvaged(folder)
    assert "Only the parts that are left can be read" in said
    assert "Run the tournament again" not in said
    with pytest.raises(BadInput, match="its end is missing"):
        open_for_writing(path, RESULTS)
    assert path.read_bytes() == before


@pytest.mark.parametrize("command", ["leaderboard", "export", "verify", "faults"])
def test_a_damaged_list_of_tables_is_reported_as_damage(folder, command):
    os.truncate(folder / "arena.sqlite", PAGE // 3)
    assert "Restore it from a copy" in arena(command, folder, status=2).stderr


@pytest.mark.parametrize("end", [PAGE // 3, -PAGE, -100])
@pytest.mark.parametrize("command", [["list"], ["add", "bats"]])
def test_a_competition_that_was_cut_short_is_refused(tmp_path, command, end):
    whole, cut = tmp_path / "whole", tmp_path / "cut"
    arena("team", "add", "owls", "--out", whole)
    gc.collect()  # Closing the command's connection merges the log into the file.
    cut.mkdir()
    (cut / "competition.sqlite").write_bytes((whole / "competition.sqlite").read_bytes()[:end])
    assert "Restore it from a copy" in arena("team", *command, "--out", cut, status=2).stderr


def test_a_bug_is_not_blamed_on_a_sound_file(sound):
    with pytest.raises(KeyError), read(sound):
        raise KeyError
