"""Works out what the templates draw: axes, tiers, shades and rounded numbers."""

import math
import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import groupby

from markupsafe import Markup, escape

from leaderboards.output.escape import strip_control
from leaderboards.rating.leaderboard import Row
from leaderboards.rating.scale import ELO, ELO_SCALE, MEAN, Bound, Scale

_MAX_TICKS = 7
_MARGIN = 0.1
_EDGE = 0.04
"""This share at each end of an axis has no tick, because its label would be cut off."""
_SHADES = (0.025, 0.1, 0.2, 0.35)
"""How far from an even score each deeper shade begins."""


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: Sequence[float]

    @staticmethod
    def around(values: Iterable[float], scale: Scale = ELO_SCALE) -> "Axis":
        points = list(values) or [MEAN]
        low, high = min(points), max(points)
        margin = max((high - low) * _MARGIN, 5 / 10**scale.decimals)
        return Axis._between(low - margin, high + margin, _MAX_TICKS)

    @staticmethod
    def _between(low: float, high: float, max_ticks: int) -> "Axis":
        smallest_step = (high - low) / max_ticks
        power = 10 ** math.floor(math.log10(smallest_step))
        step = next(power * size for size in (1, 2, 5, 10) if power * size >= smallest_step)
        edge = (high - low) * _EDGE
        first, last = math.ceil((low + edge) / step), math.floor((high - edge) / step)
        return Axis(low, high, [round(step * n, 12) for n in range(first, last + 1)])

    @staticmethod
    def of(rows: Iterable[Row], scale: Scale = ELO_SCALE) -> "Axis":
        """An axis that spans the intervals as they are drawn, without their open ends."""
        ends = (
            row.rating.value + sign * row.rating.margin
            for row in rows
            if row.rating
            for sign, open_if in ((-1, Bound.UPPER), (1, Bound.LOWER))
            if row.rating.bound is not open_if
        )
        return Axis.around(ends, scale)

    @property
    def span(self) -> float:
        return self.high - self.low

    def resized(self, span: float, max_ticks: int) -> "Axis":
        """An axis with the same middle."""
        middle = (self.low + self.high) / 2
        return Axis._between(middle - span / 2, middle + span / 2, max_ticks)

    def share(self, value: float) -> float:
        """How far along the axis the value is, from 0 to 1."""
        return (value - self.low) / self.span

    def at(self, value: float) -> str:
        return f"{self.share(value):.2%}"


def tiers(rows: Sequence[Row]) -> list[list[Row]]:
    """The rows in runs, within which the results can't tell a bot from the next."""
    runs = groupby(rows, key=lambda row: (row.pool, row.tier or row.bot))
    return [list(run) for _, run in runs]


def shade(score: float) -> str:
    """The CSS class for a share of the points: `even`, or `up` or `down` with a strength."""
    strength = bisect_left(_SHADES, abs(score - 0.5))
    return f"{'up' if score > 0.5 else 'down'}{strength}" if strength else "even"


def lead_shade(lead: float, scale: Scale) -> str:
    """The CSS class for one bot's lead in score over another, in their matches together."""
    return shade(0.5 + lead / scale.per_elo / (8 * ELO))


def percent(share: float) -> str:
    """A percentage that is 0% or 100% only if the share is exactly that."""
    if 0 < share < 0.01:
        return "<1%"
    return ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def points(value: float, decimals: int = 1) -> str:
    return f"{value:.{decimals}f}"


def chance(probability: float) -> str:
    return percent(min(probability, 0.999))


def isolating(text: str, names: Iterable[str] | None = None) -> Markup:
    """Keeps a right-to-left name from reordering the text around it, also where <bdi> can't go.

    Without `names`, the whole text is one name.
    """
    found = sorted(filter(_is_right_to_left, [text] if names is None else names), key=len)
    html = escape(strip_control(text))
    if not found:
        return html
    pattern = "|".join(re.escape(escape(strip_control(name))) for name in reversed(found))
    return Markup(re.sub(pattern, "\u2068\\g<0>\u2069", html))


def _is_right_to_left(name: str) -> bool:
    return not name.isascii() and any(unicodedata.bidirectional(c) in ("R", "AL") for c in name)


def duration(seconds: float) -> str:
    if seconds >= 1:
        return f"{seconds:,.2f} s"
    return f"{seconds * 1000:.{2 if seconds < 0.01 else 0}f} ms"


def moment(timestamp: float) -> str:
    return f"{datetime.fromtimestamp(timestamp, UTC):%Y-%m-%d %H:%M} UTC"
