"""Counters, from real bots to the store and back to a reader."""

import csv
import io
import json
import math
import re
from statistics import fmean

import pytest

from arena.competition.queries import own_counters
from arena.config.settings import RunSettings
from arena.report.site.results_site import write_site
from arena.store.public import write_public_copy
from arena.store.reader import read
from arena.worker.notes import note_cleaner
from engine.counters import DROPPED, MAX_NAMES, ProcessCounts
from tests.support.command import arena, exported
from tests.support.counting import BOARD, BOT, play
from tests.support.local import play_locally, stored_faults, stored_matches
from tests.support.pages import code_blocks

LINES_BOT = """\
import sys
for line in sys.stdin:
    if line.startswith("choose"):
        print({printed!r}, *[0] * int(line.split()[2]), flush=True)
"""


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("counters")
    play(folder, "--matches", 60, "--param", "counting.price=0.00002", "--game", "abcs")
    return folder / "results"


def test_an_export_has_the_total_of_each_seat_and_can_still_be_rated(results, tmp_path):
    seats = {(str(m.id), n): s for m in stored_matches(results) for n, s in enumerate(m.seats)}
    for row in exported(results):
        seat = seats[row["match"], int(row["seat"])]
        expected = seat.decisions if seat.bot == "counting" else 0
        assert int(row["counter:secret moves"] or 0) == expected
    (file := tmp_path / "export.csv").write_text(arena("export", results).stdout)
    assert "counting" in arena("rate", file).stdout


def test_the_leaderboard_gives_the_means_by_result_on_request(results):
    def printed(*flags):
        return arena("leaderboard", results, "--game", "abcs", *flags).stdout

    def mean(*result):
        matches = arena("export", results, "--decisions", "--game", "abcs", *result).stdout
        seats = [(one["match"], one["seat"]) for one in map(json.loads, matches.splitlines())]
        return fmean(map(seats.count, set(seats)))

    (board,) = json.loads(printed("--counters", "--format", "json"))
    (means,) = [row["counters"]["secret moves"] for row in board["rows"] if "counters" in row]
    assert means["mean"] == pytest.approx(mean("--bot", "counting"))
    assert means["in_wins"] == pytest.approx(mean("--bot", "counting", "--won"))
    assert means["in_losses"] == pytest.approx(mean("--bot", "counting", "--lost"))
    rows = {r["bot"]: r for r in csv.DictReader(io.StringIO(printed("--counters", "--format=csv")))}
    assert float(rows["counting"]["mean:cost"]) == pytest.approx(0.00002 * means["mean"])
    assert re.search(r"counting +cost +0\.000", printed("--counters"))
    assert "cost" not in printed()


def test_the_report_shows_counters_parameters_and_rating_against_cost(results):
    pages = [page.read_text() for page in (results / "site").rglob("*.html")]
    (own,) = [page for page in pages if "secret moves" in page]
    assert "<code>price=0.00002</code>" in own
    assert sum("Elo against cost" in page for page in pages) == 2


def test_in_a_competition_only_the_team_gets_them(tmp_path, monkeypatch):
    monkeypatch.setattr(RunSettings, "is_competition", True)
    (bot := tmp_path / "owls.py").write_text(BOT)
    folder = play_locally(tmp_path / "results", [BOARD], [bot, "random"], 2, ["owls.price=77"])
    write_public_copy(folder, tmp_path / "public")
    with read(folder) as store:
        write_site(store, tmp_path / "public/site")
        ((_, _, means),) = own_counters(store, "owls")
        assert means["secret moves"].mean > 0
        assert own_counters(store, "random") == []
    files = [file.read_bytes() for file in (tmp_path / "public").rglob("*.*")]
    assert not any(re.search(b"secret moves|against cost|price=77", data) for data in files)
    assert "secret" not in arena("export", folder).stdout
    assert "only a team" in arena("leaderboard", folder, "--counters", status=2).stderr


def lines_bot(folder, printed):
    (bot := folder / "lined").mkdir()
    (bot / "bot.py").write_text(LINES_BOT.format(printed=printed))
    (bot / "bot.toml").write_text('name = "lined"\nprotocol = "lines"\nrun = ["python", "bot.py"]')
    return play_locally(folder / "results", [BOARD], [bot, "random"], 1)


def test_a_lines_bot_counts_before_its_answer(tmp_path):
    folder = lines_bot(tmp_path, "count nodes 800\ncount nodes 1.2e1\n")
    seats = [s for match in stored_matches(folder) for s in match.seats if s.bot == "lined"]
    counted = [row["counter:nodes"] for row in exported(folder) if row["bot"] == "lined"]
    assert counted == [str(812 * seat.decisions) for seat in seats]


def test_a_lines_bot_is_told_what_is_wrong_with_a_count(tmp_path):
    with read(lines_bot(tmp_path, "count nodes many\n")) as store:
        assert "count NAME AMOUNT" in next(store.faults()).fault.detail


def test_a_lines_bot_may_be_unavailable(tmp_path):
    folder = lines_bot(tmp_path, "unavailable no network")
    assert not stored_faults(folder)
    assert not list(stored_matches(folder))


def test_counts_past_the_limits_are_dropped_and_counted():
    counts, clean = ProcessCounts(), note_cleaner({"KEY": "sk-12345678"})
    bad = {"": 1, "x" * 33: 1, "a\nb": 1, "sk-12345678": 1, "nan": math.nan, "huge": 1e16}
    assert counts.accept({**bad, "fine": -2}, clean) == {"fine": -2, DROPPED: 6}
    many = ProcessCounts().accept({str(number): 1 for number in range(1000)}, clean)
    assert (len(many), many[DROPPED]) == (MAX_NAMES + 1, 1000 - MAX_NAMES)


def test_the_bot_of_the_page_counts_its_options(tmp_path):
    (bot := tmp_path / "mine.py").write_text(code_blocks("study.md", "python")[0])
    folder = play_locally(tmp_path / "results", [BOARD], [bot, "random"], 1)
    assert all(int(row["counter:options"]) for row in exported(folder) if row["bot"] == "mine")
