import csv
import json
import re
import subprocess
import sys

import pytest
import typer
from typer.testing import CliRunner

from arena.cli.rate import rate
from engine.errors import BadInput
from tests.support.command import arena
from tests.support.reference import REFERENCE

DATA = REFERENCE / "data"


def run(*arguments):
    app = typer.Typer()
    app.command()(rate)
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0
    return result.stdout


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "cup.csv"
    path.write_text("match,bot,rank\n1,ann,1\n1,bob,2\n2,ann,1\n2,bob,1\n")
    return path


@pytest.mark.reference
@pytest.mark.parametrize(
    ("name", "prior_sd", "tolerance", "advantages"),
    [
        ("baseball1987_home", 1e6, 0.01, [52.5]),
        ("nascar2002_83", 1e6, 0.01, []),
        ("nascar2002_87", 1000, 0.01, []),
        ("chess_orion", 1e6, 0.1, []),
        ("avalon_llm", 1e6, 0.01, [135.1]),
    ],
)
def test_real_results_get_the_ratings_that_others_computed(name, prior_sd, tolerance, advantages):
    (board,) = json.loads(run(DATA / f"{name}.csv", "--prior-sd", prior_sd, "--format", "json"))
    lines = (DATA / f"{name}.expected.csv").read_text(encoding="utf-8").splitlines()
    expected = {row["bot"]: 1500 + float(row["elo"]) for row in csv.DictReader(lines)}
    found = {row["bot"]: row["elo"] for row in board["rows"]}
    assert found == pytest.approx(expected, abs=tolerance)
    assert [role["elo"] for role in board["advantages"]] == pytest.approx(advantages, abs=0.05)


@pytest.mark.reference
def test_published_battles_get_the_ratings_that_evalica_computed():
    flags = "--prior-sd", 1e6, "--format", "json"
    (board,) = json.loads(run(DATA / "arena_hard_battles.jsonl", *flags))
    lines = (DATA / "arena_hard_battles.expected.csv").read_text(encoding="utf-8").splitlines()
    expected = {row["bot"]: 1500 + float(row["elo"]) for row in csv.DictReader(lines)}
    assert {row["bot"]: row["elo"] for row in board["rows"]} == pytest.approx(expected, abs=0.01)


@pytest.mark.reference
def test_a_published_pgn_file_rates_like_its_games_written_a_row_a_seat(tmp_path):
    text = (DATA / "kiy_engine.pgn").read_text(encoding="utf-8")
    games = re.findall(r'White "(.*)"]\s+\[Black "(.*)"]\s+\[Result "(.*)"', text)
    rows = [
        f"{n},{white},white,{1 + (result == '0-1')}\n{n},{black},black,{1 + (result == '1-0')}\n"
        for n, (white, black, result) in enumerate(games)
    ]
    (seats := tmp_path / "seats.csv").write_text("match,bot,role,rank\n" + "".join(rows))
    assert len(games) == 56
    assert run(DATA / "kiy_engine.pgn") == run(seats)


def test_how_the_file_was_read_goes_to_standard_error_and_flags_choose_columns(tmp_path):
    (path := tmp_path / "cup.csv").write_text("Red,Blue,Won by\nann,bob,red\nann,bob,\n")
    flags = "--players", "red,blue", "--result", "won by", "--blank", "tie", "--format", "json"
    done = arena("rate", path, *flags)
    assert 'The players are in "Red" and "Blue", which are not roles' in done.stderr
    best = json.loads(done.stdout)[0]["rows"][0]
    assert (best["bot"], best["wins"], best["draws"]) == ("ann", 1, 1)


def test_an_anchor_and_head_to_head_results_reach_the_table(file):
    words = " ".join(run(file, "--anchor", "bob=-100", "--head-to-head").split())
    assert "bob is anchored at -100" in words
    assert "Bot ann bob" in words


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--anchor", "bob"], "--anchor takes a bot and a rating"),
        (["--anchor", "bob=nan"], "--anchor takes a bot and a rating"),
        (["--anchor", "bobb=0"], 'Did you mean "bob"'),
        (["--anchor", "ann=2000", "--anchor", "bob=0"], 'more than once: "ann=2000" and "bob=0"'),
        (["--players", "bot"], "--players takes two different columns"),
        (["--result", "a,A"], "--result takes one column or two different ones"),
        (["--prior-sd", "0"], "--prior-sd must be from 1"),
        (["--prior-sd", "nan"], "--prior-sd must be from 1"),
    ],
)
def test_a_bad_flag_is_bad_input(file, flags, message):
    with pytest.raises(BadInput, match=message):
        run(file, *flags)


@pytest.mark.parametrize("name", ["missing.csv", "."])
def test_a_path_that_is_no_file_is_bad_input(tmp_path, name):
    with pytest.raises(BadInput, match="Give the path of a file"):
        run(tmp_path / name)


def test_loading_the_command_does_not_load_numpy():
    code = (
        "import sys, arena.cli.rate, leaderboards.output.formats; sys.exit('numpy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.fixture
def versions(tmp_path):
    path = tmp_path / "versions.csv"
    path.write_text("match,bot,version,rank\n1,ann,v8a1e07,1\n1,ann,v8b2f11,1\n")
    return path


@pytest.mark.parametrize("start", ["v8a1e07", "v8a", "8a"])
def test_an_anchor_may_give_just_the_start_of_a_version(versions, start):
    words = " ".join(run(versions, "--anchor", f"ann@{start}=1000").split())
    assert "ann@v8a1e07 is anchored at 1000" in words


@pytest.mark.parametrize(
    ("bot", "message"),
    [
        ("ann@v8", "fits 2 versions, such as ann@v8a1e07 and ann@v8b2f11"),
        ("ann@v9", "no bot to anchor"),
        ("an", "no bot to anchor"),
    ],
)
def test_the_start_of_a_version_must_fit_just_one(versions, bot, message):
    with pytest.raises(BadInput, match=message):
        run(versions, "--anchor", f"{bot}=1000")
