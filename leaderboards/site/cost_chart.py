"""Lays out the chart of the bots' ratings against what their matches cost."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from leaderboards.rating.leaderboard import Leaderboard, Row
from leaderboards.site.figures import Axis

COST = "cost"
"""The name of the counter."""
_MARGIN = 0.5
"""In powers of ten, at each end of the axis. So there are always two ticks or more."""
_MAX_TICKS = 5


@dataclass(frozen=True)
class CostChart:
    """Its coordinates run from 0 to 100, from the top left corner. Costs are on a log scale."""

    rows: Sequence[Row]
    ratings: Axis
    costs: Axis
    """Of the logarithm of the cost."""

    @staticmethod
    def of(leaderboard: Leaderboard) -> "CostChart | None":
        """The chart of the rated bots that have a cost. Those of another pool don't compare."""
        rows = [
            row
            for row in leaderboard.rows
            if row.rating and row.pool in (1, None) and COST in row.counters and _cost(row) > 0
        ]
        if not rows:
            return None
        powers = [math.log10(_cost(row)) for row in rows]
        low, high = min(powers) - _MARGIN, max(powers) + _MARGIN
        whole = range(math.floor(low), math.ceil(high) + 1)
        steps = [1, 3] if high - low < _MAX_TICKS / 2 else [1]
        ticks = [tick for n in whole for k in steps if low <= (tick := n + math.log10(k)) <= high]
        costs = Axis(low, high, ticks[:: math.ceil(len(ticks) / _MAX_TICKS)])
        return CostChart(rows, Axis.of(rows, leaderboard.scale), costs)

    def x(self, row: Row) -> str:
        return self.costs.at(math.log10(_cost(row)))

    def y(self, value: float) -> str:
        return f"{min(max(1 - self.ratings.share(value), 0), 1):.2%}"


def _cost(row: Row) -> float:
    return row.counters[COST].mean
