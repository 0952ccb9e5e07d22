"""A game's faults are the game's: no bot is blamed, and all else is played."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from arena import ArenaError, open_results, run_duel, run_tournament
from arena.store.reader import read
from engine import hangs
from engine.catalog import parse_board
from engine.chance import Chance
from engine.conformance import Violation, check
from engine.referee.stream import BotStream
from tests.support import faulty, reader
from tests.support.command import arena, wait_until
from tests.support.competition import Service, bot
from tests.support.installing import install  # noqa: F401
from tests.support.local import bad, play_locally, stored_faults, stored_matches

READER = reader.__file__
BOTS = "--bot", f"a={READER}", "--bot", f"b={READER}"
PAIR = [{"bot": "random", "name": "a"}, {"bot": "random", "name": "b"}]


@pytest.fixture(autouse=True)
def _faulty_game(install, monkeypatch):  # noqa: F811
    folder = install(faulty="tests.support.faulty:GAME")
    monkeypatch.setenv("PYTHONPATH", f"{folder}:{Path(faulty.__file__).parents[2]}")


@pytest.fixture
def quick_hangs(monkeypatch):
    monkeypatch.setattr(hangs, "MAX_CALL_SECONDS", 0.5)


def run(folder, board, *flags, matches=60, workers=1, status=1):
    flags = *flags, "--matches", matches, "--seed", 1, "--workers", workers
    return arena("run", "--game", board, *BOTS, *flags, "--out", folder, status=status).stderr


def repeat(error, status=1):
    """Runs the command that the error gives."""
    words = shlex.split(re.search("Repeat it with no bots: (.*)", error)[1])
    done = arena(*words[words.index("replay") :], status=status)
    return done.stdout + done.stderr


def failed_and_played(folder):
    with read(folder) as store:
        failed = {stored.match.counter for stored in store.game_faults()}
    return failed, {match.id.counter for match in stored_matches(folder)}


def odd_deals(folder, groups, rarity=8):
    with read(folder) as store:
        (lineup,) = store.lineups()
        deals = (lineup.deal(store.secret(), counter) for counter in range(groups))
        return {n for n, deal in enumerate(deals) if not Chance(deal).below("odd", rarity)}


def assert_only_the_odd_deals_failed(folder, groups, rarity=8):
    odd = odd_deals(folder, groups, rarity)
    assert odd
    assert failed_and_played(folder) == (odd, set(range(groups)) - odd)
    assert len(stored_matches(folder)) == 2 * (groups - len(odd))
    assert not stored_faults(folder)


@pytest.mark.parametrize("place", ["deal", "ask", "play", "view"])
def test_rules_that_raise_cost_only_their_groups(tmp_path, place):
    error = run(tmp_path / "out", f"faulty:place={place}")
    assert_only_the_odd_deals_failed(tmp_path / "out", 30)
    assert re.search(r"failed in match [0-9a-f]{16}-\d+-0", error)
    for text in (error, repeat(error)):
        assert re.search(r'last\):\n  File ".*faulty.py"', text)
        assert "\nRuntimeError: rare position\n" in text


@pytest.mark.parametrize(("how", "words"), [("raise", "rare position"), ("hang", "The rules hung")])
def test_a_faulty_view_that_no_bot_reads_is_named_by_the_report(tmp_path, quick_hangs, how, words):
    board = f"faulty:place=view,rarity=1,how={how}"
    flags = "--matches", 2, "--workers", 1, "--out", tmp_path / "out"
    done = arena("run", "--game", board, "--bot", "a=random", "--bot", "b=random", *flags)
    assert len(stored_matches(tmp_path / "out")) == 2
    assert re.search(f"not written: A view of faulty.* failed.*{words}", done.stderr)
    assert "faulty.py" in done.stderr


def test_a_bot_that_waits_is_not_blamed_for_a_match_that_is_abandoned_meanwhile(tmp_path):
    (folder := tmp_path / "waiter").mkdir()
    shutil.copy(bad("waiter"), folder / "bot.py")
    (folder / "bot.toml").write_text(
        'name = "waiter"\nrun = ["python", "bot.py"]\nconcurrency = 16'
    )
    play_locally(tmp_path / "out", ["faulty:place=view,rarity=3"], [folder, READER], groups=30)
    assert_only_the_odd_deals_failed(tmp_path / "out", 30, rarity=3)


@pytest.mark.parametrize(
    ("place", "words"),
    [
        ("view", "The view of seat . takes 1,126,406 bytes, over the limit of 1,048,576"),
        ("setup", "The setup of seat . takes 1,126,406 bytes, over the limit of 524,288"),
        ("events", "The events of seat . in this match take 1,126,4.. bytes"),
        ("options", "The 17,602 options of seat . take"),
        ("outcome", 'The side "nobody" is not declared'),
    ],
)
def test_a_game_over_a_limit_is_named_by_the_referee_and_the_kit(tmp_path, place, words):

    error = run(tmp_path / "out", f"faulty:how=grow,place={place},rarity=3", matches=12)
    assert_only_the_odd_deals_failed(tmp_path / "out", 6, rarity=3)
    assert re.search(f"The game faulty.* {words}", error)
    assert re.search(words, repeat(error))
    with pytest.raises(Violation, match=words):
        check(parse_board(f"faulty:how=grow,place={place},rarity=1"), matches=1)


def test_many_decisions_that_suddenly_grow_are_spread_over_messages(tmp_path, monkeypatch):
    """The bot counts its events, since a decision that is put back must not lose any."""
    bot = tmp_path / "counter.py"
    bot.write_text(
        "from bots import Bot\n\nclass Counter(Bot):\n    asked = seen = 0\n"
        "    def decide(self, turn):\n        self.seen += len(turn.events)\n"
        "        assert self.seen == self.asked\n        self.asked += 1\n        return 0\n"
        "\nCounter.run()\n"
    )
    board = "faulty:how=grow,kib=1000,place=view,rarity=1"
    flags = "--matches", 32, "--workers", 1, "--move-time", 30, "--out", tmp_path / "out"
    sizes, send = [], BotStream.send
    monkeypatch.setattr(BotStream, "send", lambda *given: sizes.append(send(*given)) or sizes[-1])
    arena("run", "--game", board, "--bot", bot, "--bot", "random", *flags)
    assert 1000 << 10 < max(sizes) <= 4 << 20
    assert len(stored_matches(tmp_path / "out")) == 32
    assert not stored_faults(tmp_path / "out")


@pytest.mark.parametrize("place", [pytest.param("deal", marks=pytest.mark.slow), "view"])
def test_rules_that_hang_on_a_thread_are_interrupted(tmp_path, quick_hangs, place):
    error = run(tmp_path / "out", f"faulty:how=hang,place={place},rarity=4", matches=16)
    assert_only_the_odd_deals_failed(tmp_path / "out", 8, rarity=4)
    for text in (error, repeat(error)):
        assert "The rules hung" in text
        assert "time.sleep(0.01)" in text


@pytest.mark.slow
def test_rules_that_hang_on_ray_are_interrupted(tmp_path):
    error = run(tmp_path / "out", "faulty:how=hang", matches=24, workers=2)
    assert_only_the_odd_deals_failed(tmp_path / "out", 12)
    assert "The rules hung: one call took over 5 s" in error
    assert "\x1b" not in error


def test_a_rerun_says_so_and_plays_the_groups_only_once_the_game_is_fixed(tmp_path, monkeypatch):
    out = tmp_path / "out"
    first, second = run(out, "faulty"), run(out, "faulty")
    assert "No match was played" in second
    assert second.partition("error:")[2] == first.partition("error:")[2]
    assert "RuntimeError: rare position" in arena("faults", out).stdout
    monkeypatch.setenv(faulty.FIXED, "1")
    assert "does not fail" in repeat(first, status=0)
    run(out, "faulty", status=0)
    assert failed_and_played(out) == (set(), set(range(30)))


@pytest.mark.parametrize(
    ("how", "most"), [("raise", 400), pytest.param("hang", 6, marks=pytest.mark.slow)]
)
def test_a_game_that_always_fails_is_stopped_and_other_boards_go_on(
    tmp_path, quick_hangs, how, most
):
    error = run(tmp_path / "out", f"faulty:how={how},rarity=1", "--game", "abcs", matches=1000)
    assert "was stopped, because nearly every group failed" in error
    assert 6 <= len(failed_and_played(tmp_path / "out")[0]) <= most
    assert open_results(tmp_path / "out").leaderboard("abcs").matches == 1000


@pytest.mark.slow
def test_an_adaptive_run_stores_the_rest_before_python_gets_the_error(tmp_path):
    keys = {"out": tmp_path / "out", "seed": 1, "workers": 1, "schedule": "adaptive"}
    with pytest.raises(ArenaError, match="RuntimeError: rare position"):
        run_tournament(games=["faulty"], bots=PAIR, matches=160, **keys)
    assert_only_the_odd_deals_failed(tmp_path / "out", 80)


def test_a_duel_skips_the_groups_that_failed(tmp_path):
    flags = "--matches", 160, "--seed", 1, "--workers", 1, "--elo1", 1, "--out", tmp_path / "out"
    done = arena("duel", "faulty", "a=random", "b=random", *flags, status=1)
    duels = tmp_path / "out" / "duels"
    assert_only_the_odd_deals_failed(duels, 80)
    assert f"In the first {len(stored_matches(duels))} matches" in done.stdout
    with pytest.raises(ArenaError, match="not rated because the game failed"):
        run_duel("faulty", *PAIR, matches=160, elo1=1, workers=1, out=tmp_path / "out")


@pytest.mark.parametrize(
    "command",
    [
        ["match", "faulty:rarity=1", "random"],
        ["check", READER, "--game", "faulty:place=view,rarity=1"],
        ["check", "random", "--game", "faulty:place=deal,rarity=1"],
    ],
)
def test_match_and_check_give_a_command_that_repeats_the_fault(command):
    done = arena(*command, status=1)
    assert "Failed" not in done.stdout
    assert "RuntimeError: rare position" in repeat(done.stderr)
    Path(shlex.split(done.stderr.splitlines()[-1])[-1]).unlink()
    assert "is missing" in repeat(done.stderr, status=2)


@pytest.mark.slow
def test_a_competition_blames_no_team_and_goes_on_to_its_final(tmp_path, monkeypatch):
    file = (
        'games = ["faulty:rarity=2", "faulty:rarity=1"]\nbots = ["random"]\nworkers = 1\n'
        "hosting = { sandbox = false }\nladder = { cap = 200, precision = 1 }"
    )
    service = Service(tmp_path, file).start()
    try:
        for team in (service.team(), service.team()):
            verdict = team.submit(bot())
            assert verdict.passed
            assert "The game's own rules failed" in verdict.report
        wait_until(lambda: "pauses that board" in service.log)
        wait_until(lambda: len(stored_matches(service.out)) > 60)
    finally:
        assert service.stop()[0] == 0
    assert "RuntimeError: rare position" in service.log
    assert not stored_faults(service.out)
    final = "final", service.file, "--matches", 40, "--workers", 1, "--out", service.out
    assert "nearly every group failed" in arena(*final, status=1).stderr
    assert not (service.out / "final" / "standings.csv").exists()
    monkeypatch.setenv(faulty.FIXED, "1")
    arena(*final)
    assert len(stored_matches(service.out / "final")) == 80
