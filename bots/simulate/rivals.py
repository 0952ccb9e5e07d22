"""How a seat did against its rivals, which are the seats of the other sides."""

from statistics import fmean

from engine import Outcome


def rivals(outcome: Outcome, seat: int) -> list[int]:
    return [other for other, side in enumerate(outcome.sides) if side != outcome.sides[seat]]


def win_margin(outcome: Outcome, seat: int) -> float:
    """From 1 for beating every rival to -1 for losing to them all."""
    mine, ranks = outcome.ranks[seat], [outcome.ranks[rival] for rival in rivals(outcome, seat)]
    return fmean([(mine < rank) - (mine > rank) for rank in ranks] or [0])
