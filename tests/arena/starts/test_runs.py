"""Openings and maps, through the commands."""

import re
import shlex
import shutil
import sqlite3
from collections import Counter, defaultdict
from contextlib import closing

import pytest

from arena import open_results, run_duel, run_tournament
from arena.store.reader import read
from tests.support.command import arena
from tests.support.installing import install  # noqa: F401
from tests.support.local import play_locally, stored_matches
from tests.support.pages import ROOT
from tests.support.uphill import UNLUCKY, write_maps

PAIR = "--bot", "a=random", "--bot", "b=random", "--workers", "1"
ENDGAME = "8/8/8/4k3/8/8/4P3/4K3 b - - 0 1"


@pytest.fixture
def uphill(install):  # noqa: F811
    install(uphill="tests.support.uphill:GAME")


def starts_by_group(folder):
    found = defaultdict(list)
    with read(folder) as store:
        for match in stored_matches(folder):
            found[match.id.counter].append(store.replay(match).board.start)
    return list(found.values())


def test_maps_are_played_in_turn_stored_and_reported(tmp_path, uphill):
    write_maps(tmp_path / "maps", level=0, steep=9)
    command = "run", "--game", "uphill", *PAIR, "--matches", 12, "--maps", "maps/*.txt"
    arena(*command, cwd=tmp_path)
    groups = starts_by_group(folder := tmp_path / "results")
    assert all(first == second for first, second in groups)
    assert Counter(group[0].name for group in groups) == {"level.txt": 3, "steep.txt": 3}
    page = next((folder / "site").rglob("uphill*.html")).read_text()
    balance = page.partition("The balance of each map</h3>")[2].partition("steep.txt")[2]
    assert re.findall(r"<small>(.*?)</small>", balance)[:2] == ["6–0–0", "0–0–6"]
    assert page.count("<small>3–0–3</small>") >= 2

    (tmp_path / "maps/steep.txt").write_text("8")
    assert "another version of the map steep.txt" in arena(*command, cwd=tmp_path, status=2).stderr
    assert "made with 2 maps" in arena(*command[:-2], cwd=tmp_path, status=2).stderr
    shutil.rmtree(tmp_path / "maps")
    assert "Confirmed 12" in arena("verify", folder).stdout
    replay = "replay", folder, "--match", stored_matches(folder)[0].id
    assert f"on the map {groups[0][0].name}" in arena(*replay).stdout
    arena(*replay, "--html", tmp_path / "one.html")
    assert f"Start: <bdi>{groups[0][0].name}" in (tmp_path / "one.html").read_text()
    with closing(sqlite3.connect(folder / "arena.sqlite")) as sql, sql:
        sql.execute("UPDATE starts SET map = CAST('7' AS BLOB) WHERE name = 'steep.txt'")
    assert "6 of 12 matches could not" in arena("verify", folder, status=1).stderr


@pytest.mark.slow
def test_a_file_names_maps_from_its_own_folder_and_other_boards_go_without(tmp_path, uphill):
    (home := tmp_path / "cup [1]").mkdir()
    write_maps(home / "maps", steep=9)
    (home / "cup.toml").write_text('games = ["uphill", "dice"]\nmaps = "maps"\nmatches = 2')
    bots = ["random", {"bot": "random", "name": "other"}]
    results = run_tournament(home / "cup.toml", out=tmp_path / "out", workers=1, bots=bots)
    assert [match.seats[0].score >= 9 for match in results.matches(board="uphill")] == [True] * 2


def test_match_and_check_take_maps(tmp_path, uphill):
    maps = write_maps(tmp_path / "maps", steep=90)
    shown = arena("match", "uphill", "random", "--maps", maps).stdout
    assert re.search(r"on the map steep.txt.*Scores by seat: 9\d", shown, re.S)
    (bot := tmp_path / "bot.py").write_text(
        "from bots import Bot\nclass B(Bot):\n    def decide(self, turn):\n"
        "        assert turn.view.points[0] >= 90\n        return turn.random_answer()\nB.run()"
    )
    assert "Passed" in arena("check", bot, "--game", "uphill", "--maps", maps).stdout


def test_a_duel_says_when_its_openings_run_out(tmp_path, caplog):
    keys = {"out": tmp_path, "workers": 1, "openings": "random:1", "matches": 20, "seed": 1}
    duel = run_duel("openspiel.connect_four", "random", "random", **keys)
    groups = starts_by_group(duel.results.folder)
    assert len({first for first, second in groups[:7] if first == second}) == 7
    assert caplog.text.count("have run out: there are 7") == 1


@pytest.mark.slow
def test_the_command_on_the_page_plays_its_book_and_a_bot_is_told_the_start(tmp_path):
    (tmp_path / "book.pgn").write_text(f'1. e4 e5 *\n\n[FEN "{ENDGAME}"]\n\n1... Ke4 *')
    page = (ROOT / "docs/starts-and-clocks.md").read_text()
    done = arena(*shlex.split(re.search(r"^arena (run .*)", page, re.M)[1]), cwd=tmp_path)
    assert "run out" not in done.stderr
    firsts = [one for one in open_results(tmp_path / "results").decisions() if one.number == 0]
    told = {
        (one.turn.seat.setup.start_position, one.turn.events[0].moves[0].name) for one in firsts
    }
    assert told == {("", "e4"), (ENDGAME, "Ke4")}
    assert "Confirmed 4" in arena("verify", cwd=tmp_path).stdout


@pytest.mark.parametrize(
    "bot", ["search", pytest.param(ROOT / "examples/openspiel/mcts.py", marks=pytest.mark.slow)]
)
def test_a_bot_that_looks_ahead_finds_the_mate_in_the_position_of_the_book(tmp_path, bot):
    (book := tmp_path / "mate.epd").write_text("6k1/5ppp/8/8/8/8/8/R3K3 w - -")
    flags = "--openings", book, "--seed", 1, "--move-time", 30
    assert (
        "Ra8#\nWhite wins by checkmate.\n\nopenspiel.chess, from line 1"
        in arena("match", "openspiel.chess", "random", bot, *flags).stdout
    )


@pytest.mark.slow
def test_a_fault_of_the_game_on_one_map_is_repeated_on_that_map(tmp_path, uphill):
    flags = "--maps", write_maps(tmp_path / "maps", level=0, unlucky=UNLUCKY), "--seed", 1
    done = arena("run", "--game", "uphill", *PAIR, "--matches", 4, *flags, cwd=tmp_path, status=1)
    again = shlex.split(done.stderr.partition("no bots: ")[2].splitlines()[0])[1:]
    assert "ZeroDivisionError" in arena(*again, cwd=tmp_path, status=1).stderr
    assert {group[0].name for group in starts_by_group(tmp_path / "results")} == {"level.txt"}
    done = arena("match", "uphill", "random", "--maps", tmp_path / "maps/unlucky.txt", status=1)
    again = shlex.split(done.stderr.partition("no bots: ")[2])[1:]
    assert "ZeroDivisionError" in arena(*again, status=1).stderr


@pytest.mark.parametrize(
    ("game", "flags", "problem"),
    [
        ("abcs", "--openings random:2", "because its game has secrets"),
        ("openspiel.kuhn_poker", "--openings random:1", "because its game has secrets"),
        ("openspiel.go", "--openings b.pgn", "Other games take random:N"),
        ("openspiel.chess", "--openings b.pgn", "There is no book"),
        ("openspiel.chess", "--openings random:0", "from 1 to 100 moves"),
        ("openspiel.chess", "--openings book.bin", "neither random:N"),
        ("openspiel.tic_tac_toe", "--openings random:9", "are over after 9 random moves"),
        ("dice", "--maps maps", "reads no map"),
        ("uphill", "--maps nothing/*", "No map matches"),
        ("uphill", "--maps maps", 'the map "bad.txt": A map holds one number.'),
        ("dice", "--clock 40/60", "is not a valid clock"),
        ("dice", "--clock 0+1", "starts with 0.01 s"),
        ("dice", "--clock 10 --move-time 1", "A clock replaces move_time"),
        ("dice", "--adjudicate win=500", "can't be adjudicated"),
        ("openspiel.chess", "--adjudicate moves=3", "a score for a win or for a draw"),
        ("openspiel.chess", "--adjudicate wins=3", '"wins=3" is not valid'),
    ],
)
def test_what_cannot_be_played_is_refused_before_anything_is_stored(
    tmp_path, uphill, game, flags, problem
):
    write_maps(tmp_path / "maps", good=1, bad="x")
    done = arena("run", "--game", game, *PAIR, *flags.split(), cwd=tmp_path, status=2)
    assert problem in done.stderr
    assert not (tmp_path / "results").exists()


SPY = """
import glob
from bots import Bot, param

class Spy(Bot):
    def decide(self, turn):
        found = []
        for path in glob.glob(param("shown", "") + "/**/*.*", recursive=True):
            try:
                found.append(open(path).read())
            except OSError:
                pass
        turn.note(sorted(found))
        return turn.random_answer()
Spy.run()
"""


@pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is not installed")
@pytest.mark.slow
def test_a_sandboxed_bot_reads_no_map_even_in_a_folder_that_it_is_shown(tmp_path, uphill):
    maps = [write_maps(shown := tmp_path / "shown", one=1), write_maps(shown / "maps", two=2)]
    (shown / "readme.md").write_text("public")
    (spy := tmp_path / "spy.py").write_text(SPY)
    hosting = {"sandbox": True, "read_only": [shown]}
    keys = {"maps": maps, "hosting": hosting, "notes": True}
    play_locally(tmp_path / "out", ["uphill"], [spy, "random"], 1, [f"spy.shown={shown}"], **keys)
    notes = {one.note for one in open_results(tmp_path / "out").decisions(bot="spy")}
    assert notes == {"['public']"}
