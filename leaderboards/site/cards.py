"""Works out the front page's cards, which each show the leaders of one board."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from leaderboards.rating.leaderboard import Row
from leaderboards.rating.scale import ELO_SCALE
from leaderboards.site.content import BoardReport
from leaderboards.site.figures import Axis, tiers

_LEADERS = 5
_MAX_TICKS = 3


@dataclass(frozen=True)
class LeadersCard:
    board: BoardReport
    rows: Sequence[Row]
    axis: Axis
    tied_until: int | None
    """The last rank of the last row's tier, if that tier has more rows than the card shows."""


def cards(boards: Sequence[BoardReport]) -> list[LeadersCard]:
    """All the axes in Elo span equally many points, so that a small gap looks small."""
    made = list(map(_card, boards))
    in_elo = [card.board.leaderboard.scale == ELO_SCALE for card in made]
    span = max((card.axis.span for card, elo in zip(made, in_elo, strict=True) if elo), default=0)
    return [
        replace(card, axis=card.axis.resized(span if elo else card.axis.span, _MAX_TICKS))
        for card, elo in zip(made, in_elo, strict=True)
    ]


def _card(board: BoardReport) -> LeadersCard:
    pool = [row for row in board.leaderboard.rows if row.pool == 1 and row.rank]
    ends = [tier[-1].rank for tier in tiers(pool) if (tier[0].rank or 0) <= _LEADERS]
    tied_until = ends[-1] if ends and (ends[-1] or 0) > _LEADERS else None
    rows = pool[:_LEADERS]
    return LeadersCard(board, rows, Axis.of(rows, board.leaderboard.scale), tied_until)
