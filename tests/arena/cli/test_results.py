"""The commands that read a results folder."""

import json
import re
import shlex
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from arena.store.records import SEAT
from tests.support.command import arena, exported, leaderboards
from tests.support.local import bad, play_locally

COLUMNS = "match,group,board,seat,bot,version,role,team,rank,score,turns,fault"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    bots = ["random", "=SUM(A1)|*x*=greedy", bad("flaky")]
    boards, params = ["abcs", "departed:seats=4", "dice"], ["flaky.how=illegal", "flaky.every=40"]
    return play_locally(tmp_path_factory.mktemp("results"), boards, bots, 18, params)


@pytest.fixture
def altered(folder, tmp_path):
    def alter(statement, *values):
        copy = shutil.copytree(folder, tmp_path / "copy")
        with closing(sqlite3.connect(copy / "arena.sqlite")) as database, database:
            database.create_function("xor_rank", 1, lambda b: b[:3] + bytes([b[3] ^ 3]) + b[4:])
            database.execute(statement, values)
        return copy

    return alter


def test_an_export_has_a_row_for_each_seat_in_either_format(folder):
    rows = exported(folder)
    assert ",".join(rows[0]) == COLUMNS
    assert len(rows) == 36 * 2 + 54 * 4 + 36 * 4
    lines = [
        json.loads(line)
        for line in arena("export", folder, "--format", "jsonl").stdout.splitlines()
    ]
    assert [(line["match"], line["rank"]) for line in lines] == [
        (r["match"], int(r["rank"])) for r in rows
    ]


def test_a_name_that_looks_like_a_formula_stays_text(folder):
    assert {row["bot"] for row in exported(folder)} == {"random", "'=SUM(A1)|*x*", "flaky"}


def test_rate_reads_an_export_back_to_the_same_ratings(folder, tmp_path):
    (path := tmp_path / "export.csv").write_text(arena("export", folder).stdout)
    rated = json.loads(arena("rate", path, "--format", "json").stdout)
    for ours, theirs in list(zip(leaderboards(folder), rated, strict=True))[:2]:
        assert [row["bot"] for row in ours["rows"]] == [row["bot"] for row in theirs["rows"]]
        for key in ("elo", "low", "high", "wins", "faults"):
            expected = pytest.approx([row[key] for row in ours["rows"]])
            assert [row[key] for row in theirs["rows"]] == expected


def test_a_board_with_no_decisions_says_so_and_ranks_no_one(folder):
    (dice,) = json.loads(arena("leaderboard", folder, "--game", "dice", "--format", "json").stdout)
    assert "decision" in dice["notes"][0]
    assert {row["elo"] for row in dice["rows"]} == {None}


def test_only_complete_groups_are_rated_or_exported(altered):
    copy = altered("DELETE FROM matches WHERE counter = 0 AND rotation = 1")
    abcs = leaderboards(copy)[0]
    assert (
        abcs["matches"] == 30 == len({r["match"] for r in exported(copy) if r["board"] == "abcs"})
    )
    assert "Not rated" in abcs["notes"][-1]


@pytest.mark.parametrize(
    ("flags", "fits"),
    [
        (["--role", "cops", "--lost"], lambda row: (row["role"], row["rank"]) == ("cops", "2")),
        (["--faulted"], lambda row: row["fault"]),
        (["--game", "abcs", "--won", "--drew"], lambda r: (r["board"], r["rank"]) == ("abcs", "1")),
    ],
)
def test_matches_lists_those_in_which_one_seat_fits_every_flag(folder, flags, fits):
    expected = {row["match"] for row in exported(folder) if row["bot"] == "flaky" and fits(row)}
    listed = arena("matches", folder, "--bot", "flaky", *flags, "--ids").stdout.split()
    assert sorted(listed) == sorted(expected) != []


def test_a_list_of_matches_is_cut_short_and_leads_to_a_replay(folder):
    flags = ["--bot", "flaky", "--against", "random", "--faulted", "--limit", 1]
    done = arena("matches", folder, *flags)
    (row,) = done.stdout.splitlines()[2:]
    assert re.search(r" flaky .* lost \(illegal\) .* random", row)
    assert "Raise --limit" in done.stderr
    command = shlex.split(re.search("Read one with: (.*)", done.stderr)[1])[1:]
    assert "forfeited" in arena(*command).stdout
    none = arena("matches", folder, "--bot", "random", "--faulted")
    assert (none.stdout, none.stderr) == ("", "No match fits.\n")


def test_a_replay_narrates_the_match_and_one_seat_sees_less(folder):
    match = next(row["match"] for row in exported(folder) if row["board"].startswith("departed"))
    whole = arena("replay", folder, "--match", match).stdout
    as_seen = arena("replay", folder, "--match", match, "--seat", 1).stdout
    assert "[seen by seat 0]" in whole
    assert "[seen by seat 0]" not in as_seen
    assert whole.splitlines()[-1] == as_seen.splitlines()[-1]


def test_a_replay_can_show_the_position_and_the_options_of_each_decision(folder):
    flags = ["--game", "abcs", "--bot", "random", "--role", "cops", "--not-faulted", "--ids"]
    match = arena("matches", folder, *flags).stdout.split()[0]
    plain = arena("replay", folder, "--match", match, "--seat", 0).stdout
    shown = arena("replay", folder, "--match", match, "--seat", 0, "--decisions").stdout
    block = r"\nDecision \d+ of seat 0:\n  It was cops, and saw:\n(?: .*\n|\n)*?  It chose: .+\n"
    assert re.sub(block, "", shown) == plain != shown
    assert re.search(r"6 of 18 options:\n    0: .*Boat", shown)


def test_asking_another_bot_shows_where_it_differs_from_the_stored_moves(folder):
    flags = ["--game", "abcs", "--bot", "random", "--role", "cops", "--not-faulted", "--ids"]
    ask = [
        "replay",
        folder,
        "--match",
        arena("matches", folder, *flags).stdout.split()[0],
        "--ask",
        0,
    ]
    assert re.match(r"It differs from the stored moves in 0 of [1-9]", arena(*ask).stdout)
    shown = arena(*ask, "--bot", "greedy").stdout
    found = re.findall(r"Decision \d+ of seat 0:\n  stored: (.*)\n  now: +(.*)", shown)
    assert found
    assert all(then != now for then, now in found)
    assert f"in {len(found)} of" in shown


def test_faults_tells_why_and_its_command_makes_the_bot_fail_again(folder):
    shown = arena("faults", folder, "--bot", "flaky", "--limit", 1).stdout
    for words in ("illegal", "It was asked for", "It answered: [10000]", "failing at seed"):
        assert words in shown
    decision = re.search(r"at its decision \d+", shown)[0]
    command = shlex.split(re.search("Ask it again: (.*)", shown)[1])
    again = subprocess.run(command, capture_output=True, text=True)
    assert (again.returncode, f"(illegal), {decision}." in again.stdout) == (1, True)
    mended = subprocess.run([*command, "--bot", "random"], capture_output=True, text=True)
    assert (mended.returncode, "did not fault" in mended.stdout) == (0, True)


def test_a_bot_with_no_faults_is_told_so(folder):
    assert arena("faults", folder, "--bot", "random").stdout == "No faults.\n"


def test_verify_confirms_every_match(folder):
    assert "Confirmed 126 matches" in arena("verify", folder).stdout


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("UPDATE matches SET seats = xor_rank(seats) WHERE counter = 1", "ranks are stored as"),
        ("UPDATE matches SET turns = turns + 1 WHERE counter = 1", "turns are stored as"),
        ("UPDATE matches SET choices = x'00' WHERE counter = 1", "replay is broken"),
        (f"UPDATE matches SET seats = substr(seats, {SEAT.size}) WHERE counter = 1", "be read"),
        ("UPDATE faults SET decision = 0", "did not play at random"),
        ("DELETE FROM faults", "are stored as"),
    ],
)
def test_verify_finds_what_has_been_altered(altered, statement, words):
    assert words in arena("verify", altered(statement), status=1).stdout


def test_a_format_from_a_later_release_is_refused_by_name(altered):
    said = arena("leaderboard", altered("PRAGMA user_version = 99"), status=2).stderr
    assert "has format 99" in said


def test_results_open_without_their_game_and_only_replays_need_its_rules(altered):
    copy = altered("UPDATE boards SET rules_version = 0")
    assert leaderboards(copy)[0]["matches"] == 36
    said = arena("replay", copy, "--match", exported(copy)[0]["match"], status=1).stderr
    assert "version 0 of its rules" in said


@pytest.mark.parametrize(
    ("flags", "words"),
    [(["--seed", "other"], "another seed"), (["--move-time", 2], "move_time 1 s, not 2 s")],
)
def test_results_under_other_settings_are_never_mixed_into(folder, flags, words):
    before = (folder / "arena.sqlite").read_bytes()
    said = arena("run", "--game", "abcs", "--out", folder, *flags, status=2).stderr
    assert words in said
    assert f"--out {folder}-2" in said
    assert said.rstrip().endswith("--fresh")
    assert (folder / "arena.sqlite").read_bytes() == before


def test_a_dry_run_counts_what_is_missing_and_stores_nothing(folder, tmp_path):
    flags = ["--game", "abcs", "--bot", "random", "--bot", "=SUM(A1)|*x*=greedy", "--matches", 100]
    assert "88 matches to play" in arena("run", *flags, "--dry-run", "--out", folder).stdout
    shown = arena("run", *flags, "--dry-run", cwd=tmp_path).stdout
    assert "100 matches to play. With Python bots" in shown
    assert "GiB of memory" in shown
    assert list(tmp_path.iterdir()) == []


def test_a_bot_is_asked_again_in_the_sandbox_and_with_the_hosting_that_it_had(tmp_path):
    if not shutil.which("bwrap"):
        pytest.skip("needs bubblewrap")
    for name in ("shown", "private"):
        (tmp_path / name).touch()
    (bot := tmp_path / "looker.py").write_text(
        "import os\nfrom bots import Bot\n"
        f"print('sees', os.listdir({str(tmp_path)!r}))\n"
        "class Looker(Bot):\n    def decide(self, turn): return 10_000\n"
        "Looker.run()"
    )
    hosting = {"sandbox": True, "read_only": [tmp_path / "shown"], "memory": "300M"}
    folder = play_locally(tmp_path / "results", ["abcs"], [bot, "random"], 1, hosting=hosting)
    command = shlex.split(re.search("Ask it again: (.*)", arena("faults", folder).stdout)[1])[1:]
    for more in ([], ["--bot", bot]):
        assert "sees ['shown']" in arena(*command, *more, status=1).stderr
    assert "'private'" in arena(*command, "--no-sandbox", status=1).stderr
