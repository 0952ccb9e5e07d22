"""Whole tournaments and duels. Those that leave out --workers 1 play on real Ray."""

import os
import re
import shlex
import shutil
import sqlite3
import subprocess
from collections import Counter
from contextlib import closing

import pytest

from tests.support.command import ARENA, arena, count_matches, exported, leaderboards
from tests.support.local import bad

BOT = """
from bots import Bot

class Mine(Bot):
    def decide(self, turn):
        return turn.random_answer()

Mine.run()
"""


def matches_by_lineup(folder):
    bots = {}
    for row in exported(folder):
        bots.setdefault(row["match"], set()).add((row["bot"], row["version"]))
    return Counter(frozenset(each) for each in bots.values())


@pytest.mark.slow
def test_each_worker_shares_a_cpu_of_its_own_with_its_bots(tmp_path):
    cpus = [str(cpu) for cpu in sorted(os.sched_getaffinity(0))[:2]]
    log = tmp_path / "cpus.txt"
    record = f"import os\nprint(*os.sched_getaffinity(0), file=open({str(log)!r}, 'a'))\n"
    (tmp_path / "mine.py").write_text(record + BOT)
    run = [ARENA, "run", "--game=abcs", "--bot=mine.py", "--bot=random", "--matches=2000"]
    subprocess.run(["taskset", "--cpu-list", ",".join(cpus), *run], cwd=tmp_path, check=True)
    assert set(log.read_text().splitlines()) == set(cpus)


@pytest.mark.slow
def test_a_tournament_file_is_played_topped_up_and_never_played_twice(tmp_path):
    (tmp_path / "cup").mkdir()
    (tmp_path / "cup/mine.py").write_text(BOT)
    (tmp_path / "cup/cup.toml").write_text(
        'games = ["abcs"]\nmatches = 9999\nbots = ["random", "expert", { bot = "mine.py" }]'
    )
    for name in ("engine", "arena", "bots"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the wrong module')")
    run = ["run", "cup/cup.toml", "--matches", 300, "--workers", 1]

    done = arena(*run, "--workers", 2, cwd=tmp_path, process=True)
    assert re.search(r"^1 +expert", done.stdout, re.MULTILINE)
    assert "decisions a second" in done.stderr
    first = matches_by_lineup(tmp_path / "results")
    assert list(first.values()) == [100] * 3

    assert "No match was played" in arena(*run, cwd=tmp_path).stderr

    (tmp_path / "cup/mine.py").write_text(BOT + "# edited")
    assert "Played 200 matches" in arena(*run, cwd=tmp_path).stderr
    second = matches_by_lineup(tmp_path / "results")
    assert (list(second.values()), first <= second) == ([100] * 5, True)
    rows = {row["bot"]: row["matches"] for row in leaderboards(tmp_path / "results")[0]["rows"]}
    assert rows == {"mine": 200, "random": 300, "expert": 300}

    for line in done.stderr.partition("Try next:")[2].strip().splitlines():
        subprocess.run(shlex.split(line), cwd=tmp_path, check=True, capture_output=True)


@pytest.mark.slow
def test_bots_that_cannot_play_are_left_out_as_if_they_had_not_entered(tmp_path):
    (tmp_path / "typo.py").write_text("def (")
    run = ["run", "--game", "abcs", "--matches", 60, "--seed", 1, "--start-time", 5]
    run += ["--bot", "random", "--bot", "greedy", "--out", tmp_path / "results"]
    arena(*run, "--workers", 1)
    alone = exported(tmp_path / "results")
    hopeless = ["--bot", tmp_path / "typo.py", "--bot", bad("flaky"), "--bot", bad("slow_start")]
    hopeless += ["--param", "flaky.every=1", "--param", "slow_start.seconds=3600"]
    said = arena(*run, *hopeless, "--fresh", "--workers", 1).stderr
    assert exported(tmp_path / "results") == alone == exported(tmp_path / "results-old-1")
    for words in ("SyntaxError", "flaky was left out", "did not connect within 5 s"):
        assert words in said
    assert "SyntaxError" in arena("faults", tmp_path / "results", "--bot", "typo").stdout


@pytest.mark.slow
def test_a_bot_that_keeps_faulting_is_suspended_and_keeps_its_record(tmp_path):
    bots = ["--bot", "random", "--bot", "greedy", "--bot", bad("flaky")]
    params = ["--param", "flaky.how=illegal", "--param", "flaky.every=3"]
    flags = ["--game", "higgins:max_rounds=30", "--matches", 6000, "--out", tmp_path]
    flags += ["--workers", 1]
    said = arena("run", *bots, *params, *flags).stderr
    assert "flaky was suspended" in said
    assert re.search(r"flaky answered illegally in [\d,]+ of", said)
    (board,) = leaderboards(tmp_path)
    flaky = next(row for row in board["rows"] if row["bot"] == "flaky")
    assert 30 <= flaky["faults"] <= flaky["matches"] < 4000
    assert board["matches"] == count_matches(tmp_path) == 2000 + flaky["matches"]


def test_a_time_limit_too_short_for_any_match_asks_for_more_time(tmp_path):
    flags = ["--game", "abcs", "--max-time", "500ms", "--workers", 1, "--out", tmp_path]
    said = arena("run", *flags).stderr
    assert "Raise --max-time" in said
    assert "Run the same command again" not in said


@pytest.mark.slow
def test_max_time_stops_cleanly_and_a_gauntlet_keeps_to_its_challenger(tmp_path):
    flags = ["--game", "abcs", "--matches", 10**8, "--out", tmp_path, "--schedule", "gauntlet"]
    said = arena(
        "run", *flags, "--challenger", "greedy", "--max-time", "15s", "--workers", 1
    ).stderr
    assert "The time is up" in said
    rows = {row["bot"]: row["matches"] for row in leaderboards(tmp_path)[0]["rows"]}
    assert rows["greedy"] == rows["random"] + rows["expert"] == count_matches(tmp_path) > 0


@pytest.mark.slow
def test_an_adaptive_run_stops_at_its_precision_and_resumes_to_the_same_end(tmp_path):
    run = ["run", "--game", "abcs", "--schedule", "adaptive", "--precision", 30, "--seed", 5]
    run += ["--bot", "random", "--bot", "greedy", "--bot", "expert", "--bot", "twin=greedy"]
    arena(*run, "--out", tmp_path)
    unbroken = exported(tmp_path)
    assert max(row["high"] - row["elo"] for row in leaderboards(tmp_path)[0]["rows"]) <= 30
    assert count_matches(tmp_path) < 5000
    with closing(sqlite3.connect(tmp_path / "arena.sqlite")) as database, database:
        database.execute("DELETE FROM matches WHERE counter > 20 OR counter > 5 AND rotation = 1")
    arena(*run, "--out", tmp_path, "--workers", 1)
    assert exported(tmp_path) == unbroken


def test_a_duel_gates_on_whether_an_edit_is_better_than_the_previous_version(tmp_path):
    (bot := tmp_path / "mine.py").write_text(BOT)
    duel = ["duel", "departed:seats=4", "mine.py", "--workers", 1]
    said = arena(*duel, "expert", "--elo1", 50, cwd=tmp_path, status=3).stdout
    assert "mine is not better than expert" in said
    bot.write_text("from bots.builtin import find\nfind('expert', 'departed').run()")
    said = arena(*duel, "mine@previous", "--elo1", 50, cwd=tmp_path).stdout
    assert re.match(r"mine@v\w+ is better than mine@v\w+", said)
    assert arena(*duel, "mine@previous", "--elo1", 50, cwd=tmp_path).stdout == said
    undecided = arena(*duel, "mine@previous", "--matches", 4, cwd=tmp_path, status=4).stdout
    assert "first 4 matches" in undecided


@pytest.mark.slow
def test_an_edit_that_fails_its_duel_is_not_the_next_ones_baseline(tmp_path):
    (bot := tmp_path / "mine.py").write_text(BOT)
    duel = ["duel", "higgins", "mine.py", "--workers", 1, "--seed", 1]
    arena(*duel, "random", "--matches", 2, cwd=tmp_path, status=4)
    (first,) = {
        row["version"] for row in exported(tmp_path / "results/duels") if row["bot"] == "mine"
    }
    bot.write_text(BOT.replace("turn.random_answer()", "-1 if turn.seed % 3 == 0 else 0"))
    said = arena(*duel, "mine@previous", cwd=tmp_path, status=3).stdout
    assert f"is not better than mine@{first}: it was suspended" in said
    bot.write_text(f"{BOT}# mended")
    said = arena(*duel, "mine@previous", "--matches", 2, cwd=tmp_path, status=4).stdout
    assert f"and mine@{first}." in said


@pytest.mark.slow
def test_a_local_run_touches_nothing_but_loopback(tmp_path):
    # In a network of its own, so that even a broken guard could reach nothing.
    alone = [
        "unshare",
        "--map-root-user",
        "--net",
        "sh",
        "-c",
        'ip link set lo up && exec "$@"',
        "-",
    ]
    if not all(map(shutil.which, ["strace", "unshare", "ip"])) or subprocess.call([*alone, "true"]):
        pytest.skip("needs strace, ip and user namespaces")
    trace = ["strace", "-f", "--seccomp-bpf", "-qq", "-o", tmp_path / "calls", "-e", "signal=none"]
    trace += ["-e", "trace=connect,bind,sendto"]
    run = [ARENA, "run", "--game", "abcs", "--matches", "6", "--workers", "2"]
    subprocess.run([*alone, *trace, *run], cwd=tmp_path, check=True, capture_output=True)
    calls = [line for line in (tmp_path / "calls").read_text().splitlines() if "AF_INET" in line]
    assert len(calls) > 5
    on_loopback = r'"(127\.[\d.]+|::1|::ffff:127\.[\d.]+)"'
    assert [call for call in calls if not re.search(on_loopback, call)] == []
