"""The duel that ends a search: the chosen candidate against the untuned bot, on fresh deals.

Its length is fixed beforehand. A test that stopped at its verdict would overstate the gain.
"""

from arena.lineups import Lineup
from arena.schedules.pair_results import pair_results
from arena.schedules.sprt import new_test
from arena.store.game_count import GameCount
from arena.store.reader import ResultsReader
from engine.game import Board
from leaderboards.rating.sprt import SPRT


def weigh_duel(store: ResultsReader, board: Board, lineup: Lineup, tuned: str) -> SPRT:
    """Gives every stored group to the test of `arena duel`. Only its estimate is of use."""
    test, games = new_test(board, elo0=0, elo1=20), GameCount(store, board.name)
    for group in store.complete_groups(lineup):
        games.add(group)
        test.repeats = games.repeats
        has_fault = any(seat.fault for match in group for seat in match.seats)
        test.add_group(*pair_results(group, tuned, board.measure), has_fault=has_fault)
    return test


def is_gain(test: SPRT) -> bool:
    """Whether the whole 95% interval is above 0. Between equal bots it is in 2.5% of duels."""
    gain = test.estimate()
    return gain is not None and gain.low > 0
