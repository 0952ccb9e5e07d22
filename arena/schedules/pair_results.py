"""What each of two bots earned in the matches between them."""

from collections.abc import Iterable, Iterator
from statistics import fmean

from arena.store.records import StoredMatch
from engine.scoring import Measure


def pair_results(
    matches: Iterable[StoredMatch], key: str, measure: Measure
) -> tuple[list[float], list[float]]:
    """Returns the results of this version's seats, and those of the other version's."""
    own: list[float] = []
    other: list[float] = []
    for match in matches:
        for seat, result in zip(match.seats, _SEAT_RESULTS[measure](match), strict=True):
            (own if seat.key == key else other).append(result)
    return own, other


def _shares_beaten(match: StoredMatch) -> Iterator[float]:
    """Yields, for each seat, the share of the other sides that it beat. A tie counts half."""
    ranks = {seat.side: seat.rank for seat in match.seats}
    for seat in match.seats:
        others = [rank for side, rank in ranks.items() if side != seat.side]
        yield fmean([(seat.rank < rank) + (seat.rank == rank) / 2 for rank in others] or [0.5])


def _scores(match: StoredMatch) -> Iterator[float]:
    return (seat.score or 0 for seat in match.seats)


_SEAT_RESULTS = {Measure.WINS: _shares_beaten, Measure.SCORE: _scores}
