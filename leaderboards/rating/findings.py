"""Adds to a leaderboard what its ratings leave out: circles, identical bots and repeats."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from leaderboards.rating import notes
from leaderboards.rating.leaderboard import Leaderboard, Misfit, RepeatedLineup
from leaderboards.rating.misfits import PairMisfit, find_circles
from leaderboards.rating.results import BoardResults

_MAX_NOTES = 2
"""The most notes on each kind of finding. The JSON output lists all the findings."""


def with_findings(
    board: Leaderboard,
    results: BoardResults,
    labels: Sequence[str],
    order: Sequence[int],
    misfits: Sequence[PairMisfit],
) -> Leaderboard:
    """`labels` has the name of every player, and `order` has the player of each row."""
    row_of = {player: row for row, player in enumerate(order)}
    by_row = [
        misfit._replace(player=row_of[misfit.player], opponent=row_of[misfit.opponent])
        for misfit in misfits
    ]
    identical = (
        [labels[player] for player in players if player in row_of] for players in results.identical
    )
    board = replace(
        board,
        misfits=[Misfit(labels[one], labels[other], *scores) for one, other, *scores in misfits],
        circles=[
            [board.rows[row].bot for row in circle]
            for circle in find_circles(by_row, board.meetings)
        ],
        identical=[bots for bots in identical if len(bots) > 1],
        repeats=[
            RepeatedLineup(
                [labels[player] for player in players],
                *(count.matches, count.distinct, count.evidence, count.is_spent),
            )
            for players, count in results.repeats
        ],
    )
    return replace(board, notes=[*_notes(board), *board.notes])


def _notes(board: Leaderboard) -> Iterator[str]:
    circles = board.circles[:_MAX_NOTES]
    yield from map(notes.circle, circles)
    others = [
        misfit
        for misfit in board.misfits
        if not any({misfit.bot, misfit.opponent} <= set(circle) for circle in circles)
    ]
    named = _MAX_NOTES - len(circles)
    yield from map(notes.misfit, others[:named])
    if others[named:]:
        yield notes.more_misfits(len(others) - named)
    yield from map(notes.identical, board.identical[:_MAX_NOTES])
    if board.identical[_MAX_NOTES:]:
        yield notes.more_identical(len(board.identical) - _MAX_NOTES)
    if board.repeats:
        yield notes.repeats(board.repeats)
