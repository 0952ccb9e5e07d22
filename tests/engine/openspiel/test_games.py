import sqlite3
import subprocess
import sys
from contextlib import closing

import pyspiel
import pytest

from engine import Measure, Scoring, openspiel
from engine.catalog import board_name, find_game, is_installed, parse_board
from engine.errors import BadInput
from engine.match import Match
from engine.openspiel.games import default_game
from engine.transcript import narrate_events
from tests.support.command import arena, exported
from tests.support.local import play_locally


def alter(folder, statement):
    with closing(sqlite3.connect(folder / "arena.sqlite")) as sql, sql:
        sql.execute(statement)


def is_hosted(game_id):
    try:
        find_game(game_id)
    except BadInput:
        return False
    return True


@pytest.mark.slow
def test_all_91_games_play_store_verify_and_replay(tmp_path):
    # Other tests import open_spiel.python, which registers more games in this process.
    listing = [sys.executable, "-c", "from engine import openspiel; print(*openspiel.game_ids())"]
    games = list(filter(is_hosted, subprocess.check_output(listing, text=True).split()))
    assert len(games) == 91
    play_locally(tmp_path, games, ["random"], groups=1)
    rows = exported(tmp_path)
    assert not any(row["fault"] for row in rows)
    assert all(float(row["score"]) >= parse_board(row["board"]).scoring.lowest for row in rows)
    assert "91 matches" in arena("verify", tmp_path).stdout
    match_of_board = {row["board"]: row["match"] for row in rows}
    assert match_of_board.keys() == set(games)
    for board, match in match_of_board.items():
        text = arena("replay", tmp_path, "--match", match).stdout
        assert ("White: " if board in ("openspiel.chess", "openspiel.go") else "Seat ") in text
        assert "Scores by seat" in text


@pytest.mark.parametrize(
    ("board", "words"),
    [
        ("blackjack", "it has one player"),
        ("pathfinding", "it has one player"),
        ("hanabi", "get the same return"),
        ("tarok", "draws its own random numbers"),
        ("mfg_garnet", "mean-field"),
        ("misere", "only with another game"),
        ("ches", 'Did you mean "openspiel.chess"'),
        ("go:boardsize=9", 'Did you mean "board_size"'),
        ("go:board_size=nine", "board_size must be a whole number"),
        ("go:komi=nan", "komi must be a number"),
        ("go:board_size=100", "supports board size up to 19"),
        ("go:rank_by=elo", "rank_by must be wins or score"),
        ("chess:seats=3", "seats must be 2"),
        ("hearts:sides=aaaa", "as in sides=abab"),
        ("hearts:sides=ab", "one letter for each of the 4 seats"),
        ("hex:board_size=5,num_cols=11", "OpenSpiel then uses 5"),
        ("universal_poker:seats=3", "only read 2 stack sizes"),  # This one is a segfault.
    ],
)
def test_a_board_that_cannot_be_hosted_is_refused_with_the_reason(board, words):
    with pytest.raises(BadInput, match=words):
        parse_board(f"openspiel.{board}")


@pytest.mark.parametrize(
    ("written", "name", "loads"),
    [
        ("go:board_size=19,komi=7.5,rank_by=wins", "go", "go"),
        ("go:komi=6,board_size=9", "go:board_size=9,komi=6.0", "go(board_size=9,komi=6.0)"),
        ("go:komi=0.00001", "go:komi=1e-05", "go(komi=0.00001)"),
        ("kuhn_poker:players=3", "kuhn_poker:seats=3", "kuhn_poker(players=3)"),
        ("nim:pile_sizes=2;4", "nim:pile_sizes=2;4", "nim(pile_sizes=2;4)"),
        ("nim:pile_sizes=5", "nim:pile_sizes=5", "nim(pile_sizes=5 )"),
    ],
)
def test_a_board_has_one_name_and_gives_its_options_to_openspiel(written, name, loads):
    board = parse_board(f"openspiel.{written}")
    assert board.name == board_name(board.name) == f"openspiel.{name}"
    assert board.game.setup.game == loads


def test_an_option_that_is_text_may_look_like_a_number():
    nim = pyspiel.load_game(parse_board("openspiel.nim:pile_sizes=5").game.setup.game)
    assert len(nim.new_initial_state().legal_actions()) == 5
    one_round = "numRounds=1,numBoardCards=0,firstPlayer=2"
    poker = Match(parse_board(f"openspiel.universal_poker:{one_round}"), b"deal")
    assert list(poker.waiting) == [1]


@pytest.mark.parametrize(
    ("release", "version"),
    [("2.0.2", 20002), ("2.1", 20100), ("3", 30000), ("2.1rc1", 20100), ("2.1.3.dev4+a.5", 20103)],
)
def test_any_release_of_openspiel_gives_a_rules_version(release, version, monkeypatch):
    monkeypatch.setattr(pyspiel, "__version__", release)
    assert default_game.__wrapped__("nim").rules_version == version


def test_after_an_upgrade_a_replay_opens_if_it_still_plays_to_its_result(tmp_path):
    play_locally(tmp_path, ["openspiel.connect_four"], ["a=random", "b=random"], groups=1)
    alter(tmp_path, "UPDATE boards SET rules_version = 10600")
    assert "Confirmed 2 matches" in arena("verify", tmp_path).stdout
    alter(tmp_path, "UPDATE matches SET turns = turns + 1 WHERE rotation = 1")
    same, changed = sorted({row["match"] for row in exported(tmp_path)})
    assert "Scores by seat" in arena("replay", tmp_path, "--match", same).stdout
    said = arena("replay", tmp_path, "--match", changed, status=1).stderr
    assert "version 10600" in said
    arena("report", tmp_path)
    pages = [(tmp_path / f"site/matches/{id}.html").read_text() for id in (same, changed)]
    assert ["This replay is broken" in page for page in pages] == [False, True]


def test_naming_a_board_does_not_load_it():
    assert board_name("openspiel.go: board_size = 100") == "openspiel.go:board_size=100"


@pytest.mark.parametrize(
    ("board", "slots"),
    [
        ("euchre", ((0, 2), (1, 3))),
        ("spades", ((0, 2), (1, 3))),
        ("cribbage:seats=4", ((0, 2), (1, 3))),
        ("hearts", ((0,), (1,), (2,), (3,))),
        ("social_deduction:imposters=2,seats=5", ((0,), (1,), (2,), (3,), (4,))),
        ("hearts:sides=aabb", ((0, 1), (2, 3))),
        ("kuhn_poker:seats=3,sides=xyx", ((0, 2), (1,))),
        ("euchre:sides=abcd", ((0,), (1,), (2,), (3,))),
    ],
)
def test_partnerships_follow_from_the_returns_unless_the_board_declares_them(board, slots):
    assert parse_board(f"openspiel.{board}").slots == slots


@pytest.mark.parametrize(
    ("board", "scoring"),
    [
        ("chess", Scoring(-1, Measure.WINS)),
        ("chess:rank_by=score", Scoring(-1, Measure.SCORE)),
        ("kuhn_poker", Scoring(-2, Measure.SCORE)),
        ("kuhn_poker:rank_by=wins", Scoring(-2, Measure.WINS)),
    ],
)
def test_the_organiser_chooses_whether_wins_or_scores_rank(board, scoring):
    assert parse_board(f"openspiel.{board}").scoring == scoring


def test_without_openspiel_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspiel", None)
    assert not is_installed("openspiel.chess")
    with pytest.raises(BadInput, match=r'pip install "\.\[openspiel\]"'):
        openspiel.load("openspiel.chess")


def test_the_other_games_and_a_plain_bot_do_not_import_openspiel():
    program = """
import sys
import arena.cli, bots.builtin, bots.sdk.client
from engine.catalog import parse_board
parse_board("higgins"), bots.builtin.find("random", "openspiel.chess")
sys.exit("pyspiel" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_the_games_command_shows_a_games_parameters():
    shown = arena("games", "openspiel.go").stdout
    assert all(words in shown for words in ("board_size", "rank_by", "random, search"))


@pytest.mark.slow
def test_a_game_with_no_search_plays_with_no_bots_given(tmp_path):
    arena("run", "--game=openspiel.kuhn_poker", "--matches=4", "--workers=1", "--out", tmp_path)
    assert {row["bot"] for row in exported(tmp_path)} == {"random", "random-2"}


def test_search_is_refused_on_a_board_whose_options_hide_information():
    board = "openspiel.goofspiel:imp_info=true"
    assert f"search doesn't play {board}" in arena("match", board, "search", status=2).stderr


def test_a_bot_that_declares_an_openspiel_game_is_planned_on_it(tmp_path):
    (tmp_path / "bot.toml").write_text('name = "mine"\nrun = ["x"]\ngames = ["openspiel.nim"]\n')
    planned = arena("run", "--bot", tmp_path, "--dry-run", "--out", tmp_path / "results")
    assert "openspiel.nim" in planned.stdout
    assert "no game" not in planned.stderr


@pytest.mark.parametrize(
    ("board", "first", "told"),
    [
        ("chess", "White", "White: "),
        ("go:board_size=5", "Black", "Black: "),
        ("chess:colours=false", "seat 1", "White: "),
        ("tic_tac_toe", "seat 0", "Seat 0: "),
    ],
)
def test_the_seats_of_chess_and_go_are_called_by_their_colours(board, first, told):
    match = Match(parse_board(f"openspiel.{board}"), b"deal")
    (seat,) = match.waiting
    match.answer(seat, [0])
    assert match.state.role(seat) == first
    assert next(iter(narrate_events(match.state, None, 0))).startswith(told)
