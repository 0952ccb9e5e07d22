"""What a bot can do wrong, and what that does to the outcome of its match."""

from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum

from engine.game import Board
from engine.state import Outcome


class FaultKind(StrEnum):
    CRASH = "crash"
    TIMEOUT = "timeout"
    ILLEGAL = "illegal"
    PROTOCOL = "protocol"
    MEMORY = "memory"


@dataclass(frozen=True)
class Fault:
    seat: int
    kind: FaultKind
    detail: str
    """Words that follow the bot's name, such as "exited with status 3"."""
    decision: int
    """How many decisions the seat had made before this one."""
    answer: tuple[int, ...] | None
    log: str


def forfeiting(board: Board, seats: Collection[int]) -> set[int]:
    """The seats that forfeit when these have faulted: a fixed side goes whole."""
    return {seat for slot in board.slots if any(each in seats for each in slot) for seat in slot}


def stand_in_stream(seat: int) -> str:
    """The stream of the deal from which random play finishes a forfeiting seat's part."""
    return f"stand-in for {seat}"


def forfeit_side(seat: int) -> str:
    return f"forfeit {seat}"


def with_forfeits(board: Board, outcome: Outcome, faulted: Collection[int]) -> Outcome:
    """The outcome with the forfeiting seats ranked last, and no longer part of another's side."""
    out = forfeiting(board, faulted)
    if not out:
        return outcome
    standing = sorted({rank for seat, rank in enumerate(outcome.ranks) if seat not in out})
    ranks = [
        1 + (len(standing) if seat in out else standing.index(rank))
        for seat, rank in enumerate(outcome.ranks)
    ]
    sides = list(outcome.sides)
    for slot in board.slots:
        if slot[0] in out and outcome.sides.count(outcome.sides[slot[0]]) > len(slot):
            for seat in slot:
                sides[seat] = forfeit_side(slot[0])
    return Outcome(sides, ranks, outcome.turns, outcome.scores)
