"""Lays out the chart of a bot's rating over time."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from leaderboards.rating.history import RatingPoint
from leaderboards.rating.scale import Scale
from leaderboards.site.figures import Axis

_WIDEST_BAND = 100
"""Early intervals of more than this many Elo are cut off, so that the line doesn't look flat."""


@dataclass(frozen=True)
class Chart:
    """Its coordinates run from 0 to 100, from the top left corner."""

    lines: Mapping[str, Sequence[RatingPoint]]
    """The points of each version."""
    axis: Axis
    start: float
    end: float

    @staticmethod
    def of(lines: Mapping[str, Sequence[RatingPoint]], scale: Scale) -> "Chart":
        points = [point for line in lines.values() for point in line]
        widest = max(_WIDEST_BAND * scale.per_elo, min(point.margin for point in points))
        values = (p.value + sign * min(p.margin, widest) for p in points for sign in (-1, 1))
        times = [point.time for point in points]
        return Chart(lines, Axis.around(values, scale), min(times), max(times))

    def x(self, time: float) -> float:
        duration = self.end - self.start
        return round(100 * (time - self.start) / duration, 2) if duration else 100

    def y(self, value: float) -> float:
        return round(100 * (1 - self.axis.share(value)), 2)

    def line(self, points: Iterable[RatingPoint], side: int = 0) -> str:
        """The points for an SVG shape. A `side` of 1 or -1 follows an end of the interval."""
        return " ".join(f"{self.x(p.time)},{self.y(p.value + side * p.margin)}" for p in points)

    def band(self, points: Sequence[RatingPoint]) -> str:
        return f"{self.line(points, 1)} {self.line(reversed(points), -1)}"
