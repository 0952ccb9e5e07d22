"""The public names for rating results. The modules that define them are private."""

from leaderboards.rate import anchor_names, rate
from leaderboards.records import WinDrawLoss as Record
from leaderboards.scale import Bound
from leaderboards.standings import Advantage, Leaderboard, Row

__all__ = ["Advantage", "Bound", "Leaderboard", "Record", "Row", "anchor_names", "rate"]
