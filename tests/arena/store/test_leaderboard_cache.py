import inspect

import pytest

from arena.store import columns, leaderboard_cache
from arena.store.reader import read
from arena.store.writer import write
from leaderboards.output.tables import render
from leaderboards.rating.rate import rate
from tests.support.reports import fill


@pytest.fixture
def folder(tmp_path):
    return fill(tmp_path / "results", ["abcs"], ["ann", "bob"])


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ARENA_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(columns, "MIN_CACHED_MATCHES", 0)
    return tmp_path / "cache" / "leaderboards"


@pytest.fixture
def fits(monkeypatch):
    calls = []
    monkeypatch.setattr(columns, "rate", lambda *a, **k: calls.append(a) or rate(*a, **k))
    return calls


def leaderboard(folder, **options):
    with read(folder) as store:
        board = columns.rate_board(store, columns.read_columns(store, "abcs"), **options)
    return render([board], "json", detail=True)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_same_results_are_rated_once_and_their_folder_is_unchanged(folder, fits):
    before = contents(folder)
    assert leaderboard(folder) == leaderboard(folder)
    assert len(fits) == 1
    assert contents(folder) == before


def test_other_options_results_or_entrants_are_rated_again(folder):
    seen = [
        leaderboard(folder, **options) for options in ({}, {"anchor": ("ann", 0)}, {"prior_sd": 9})
    ]
    seen.append(leaderboard(fill(folder, ["abcs"], ["bob", "cy"])))
    with write(folder) as store:
        store.withdraw(["cy"])
    seen.append(leaderboard(folder))
    assert len(set(seen)) == 5


def test_a_change_to_any_of_the_rating_code_names_other_entries():
    hashed = leaderboard_cache._source_code()
    for function in rate, columns.with_sameness:
        assert inspect.getsource(function).encode() in hashed


def test_a_damaged_entry_is_replaced(folder, cache, fits):
    first = leaderboard(folder)
    (entry,) = cache.iterdir()
    entry.write_bytes(entry.read_bytes()[:100])
    assert leaderboard(folder) == leaderboard(folder) == first
    assert len(fits) == 2


def test_a_cache_that_cannot_be_written_is_done_without(folder, cache, fits):
    cache.parent.write_text("This file is in the way.")
    assert leaderboard(folder) == leaderboard(folder)
    assert len(fits) == 2


def test_old_entries_are_deleted_when_the_cache_is_full(folder, cache, monkeypatch):
    monkeypatch.setattr(leaderboard_cache, "MAX_BYTES", 1)
    for prior_sd in (100, 200, 300):
        leaderboard(folder, prior_sd=prior_sd)
    assert len(list(cache.iterdir())) == 1
