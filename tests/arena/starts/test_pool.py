import numpy as np
import pytest

from arena.lineups import Lineup
from arena.starts.load import Sources
from arena.starts.pool import Pool
from engine.catalog import parse_board
from engine.chance import Chance
from engine.match import Match, play_randomly
from engine.replay import Replay
from engine.start import Start

SECRET = b"secret"
LINEUPS = [Lineup.of("board", ["a@1", f"b@{number}"]) for number in range(30)]


def openings(name, moves, count):
    board = parse_board(name)
    pool = Sources(f"random:{moves}").load([board], {})[board.name]
    return board, pool, [pool.start(board, SECRET, LINEUPS[0], n) for n in range(count)]


@pytest.mark.parametrize("size", [1, 2, 6, 30, 97])
def test_a_line_up_has_every_start_before_it_has_one_again(size):
    pool = Pool([Start(str(number)) for number in range(size)])
    for lineup in LINEUPS:
        places = [pool.place(SECRET, lineup, counter) for counter in range(2 * size)]
        assert sorted(places[:size]) == sorted(places[size:]) == list(range(size))
        assert pool.place(SECRET, lineup, np.arange(2 * size)).tolist() == places


def test_line_ups_that_play_one_group_each_do_not_all_get_the_same_start():
    pool = Pool([Start(str(number)) for number in range(4)])
    assert {pool.place(SECRET, lineup, 0) for lineup in LINEUPS} == {0, 1, 2, 3}


def test_random_openings_repeat_only_once_all_have_been_played():
    _, pool, starts = openings("openspiel.connect_four", 2, 98)
    assert pool.size == len(set(starts[:49])) == 49
    assert starts[49:] == starts[:49]


def test_random_openings_never_change_because_stored_matches_depend_on_them():
    _, _, starts = openings("openspiel.chess", 4, 2)
    assert [start.moves for start in starts] == [(5, 3, 12, 20), (4, 15, 17, 0)]


def test_no_random_opening_ends_its_match():
    board, _, starts = openings("openspiel.tic_tac_toe", 6, 200)
    matches = [Match(board.starting(start), b"deal") for start in starts]
    assert all(match.waiting and len(match.state.log) == 6 for match in matches)


@pytest.mark.parametrize("name", ["openspiel.backgammon", "openspiel.oshi_zumo"])
def test_an_opening_fits_its_deal_with_chance_and_with_simultaneous_moves(name):
    board, _, starts = openings(name, 2, 5)
    for counter, start in enumerate(starts):
        deal, started = LINEUPS[0].deal(SECRET, counter), board.starting(start)
        match = Match(started, deal)
        assert (match.choices, match.state._turns >= 2) == ([], True)
        play_randomly(match, Chance(b"play"))
        assert Replay(started, deal, match.choices).play().state.log == match.state.log
