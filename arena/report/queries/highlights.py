"""Picks the few matches of a board that say most about each bot."""

from collections.abc import Iterable, Sequence
from itertools import chain, zip_longest

import numpy as np

from arena.store.columns import Columns
from engine.scoring import Measure
from leaderboards.rating.records import result_codes
from leaderboards.rating.results import Floats, Ints
from leaderboards.site.content import SeatResult

_LISTED = {SeatResult.FORFEIT: 2, SeatResult.LOSS: 3, SeatResult.WIN: 2, SeatResult.DRAW: 1}
"""How many of its matches with each result a bot's page lists."""
_RESULTS = tuple(SeatResult)
_BY_CODE = (SeatResult.WIN, SeatResult.DRAW, SeatResult.LOSS)
_PLACES = np.array([_RESULTS.index(result) for result in _BY_CODE], np.uint8)
_PROMISED = (SeatResult.LOSS, SeatResult.FORFEIT)
_WATCHED_FIRST = (SeatResult.WIN, SeatResult.LOSS, SeatResult.FORFEIT, SeatResult.DRAW)

Picks = dict[SeatResult, list[int]]
"""Rows of a board's columns, the most surprising first."""


def results_of(rank: Ints, side: Ints, fault: Ints) -> Ints:
    """Each seat's place in `SeatResult`, from arrays with a row for each match."""
    first = rank == rank.min(axis=1, keepdims=True)
    a_winner = np.take_along_axis(side, rank.argmin(axis=1)[:, None], axis=1)
    shared = (first & (side != a_winner)).any(axis=1, keepdims=True)
    results = _PLACES[result_codes(first, shared, first.all(axis=1, keepdims=True))]
    results[fault > 0] = _RESULTS.index(SeatResult.FORFEIT)
    return results


def upset_scores(columns: Columns, elo: Floats) -> Floats:
    """For each match, the mean rating of the losing seats minus that of the winning seats.

    A match that a fault decided is the least surprising of all.
    """
    rank, rating = columns.seats["rank"], elo[columns.player]
    first = rank == rank.min(axis=1, keepdims=True)
    winners = first.sum(axis=1)
    losers = np.maximum(columns.board.seats - winners, 1)
    gap = rating.sum(axis=1, where=~first) / losers - rating.sum(axis=1, where=first) / winners
    gap = np.where(winners < columns.board.seats, np.nan_to_num(gap), 0)
    return np.where(columns.seats["fault"].any(axis=1), -np.inf, gap)


def pick(columns: Columns, surprise: Floats) -> list[Picks]:
    """For each player, its most surprising matches with each result, from different line-ups.

    On a board that is ranked by score, they are its best wins and its lowest other scores.
    """
    seats = columns.seats
    scores = columns.scores if columns.board.measure is Measure.SCORE else None
    results = _for_all_copies(results_of(seats["rank"], seats["side"], seats["fault"]), columns)
    # Ties go to the earliest deal, so that the sample changes little as a run goes on.
    order = np.argsort(-surprise, kind="stable")
    keys = (columns.player * len(_RESULTS) + results)[order].ravel()
    count = len(columns.players) * len(_RESULTS)
    places = np.argsort(keys.astype(np.min_scalar_type(count)), kind="stable")  # A radix sort.
    starts = [0, *np.bincount(keys, minlength=count).cumsum()]
    picks: list[Picks] = [{} for _ in columns.players]
    for key in range(count):
        player, result = key // len(_RESULTS), _RESULTS[key % len(_RESULTS)]
        place, seat = np.divmod(places[starts[key] : starts[key + 1]], columns.board.seats)
        rows = order[place]
        if scores is not None:
            sign = -1 if result is SeatResult.WIN else 1
            rows = rows[np.argsort(sign * scores[rows, seat], kind="stable")]
        picks[player][result] = _varied(rows, columns.lineup[rows], _LISTED[result])
    return picks


def _for_all_copies(results: Ints, columns: Columns) -> Ints:
    """Gives a bot's seats one result: its best, as on the leaderboard, unless it faulted."""
    merged = results.copy()
    for result in (SeatResult.DRAW, SeatResult.WIN, SeatResult.FORFEIT):
        code = _RESULTS.index(result)
        for seat in range(columns.board.seats):
            copies = columns.player == columns.player[:, [seat]]
            merged[copies & (results[:, [seat]] == code)] = code
    return merged


def _varied(rows: Ints, lineups: Ints, limit: int) -> list[int]:
    """The first row of each line-up, and then others if those are too few. The order is kept."""
    _, firsts = np.unique(lineups, return_index=True)
    places = chain(np.sort(firsts)[:limit].tolist(), range(len(rows)))
    chosen: dict[int, int] = {}
    for place in places:
        chosen.setdefault(int(rows[place]), place)
        if len(chosen) == limit:
            break
    return sorted(chosen, key=chosen.__getitem__)


def to_watch(picks: Sequence[Picks], extra: int) -> list[int]:
    """The matches that get a replay: each bot's worst loss and first forfeit, and `extra` more.

    Of those, each bot's best win is taken first.
    """
    promised = dict.fromkeys(row for own in picks for kind in _PROMISED for row in own[kind][:1])
    queues = (
        [row for row in _interleave(map(own.__getitem__, _WATCHED_FIRST)) if row not in promised]
        for own in picks
    )
    return [*promised, *list(dict.fromkeys(_interleave(queues)))[:extra]]


def _interleave(queues: Iterable[list[int]]) -> list[int]:
    return [row for rows in zip_longest(*queues) for row in rows if row is not None]
