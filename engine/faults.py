"""The kinds of fault that a bot can make, and how a fault changes the outcome of its match."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum

from google.protobuf.message import DecodeError

from engine.game import Board, Game
from engine.match import MAX_ACTION_BYTES, Answer, Match
from engine.state import Outcome

_MAX_CHOICES = 100
_MAX_ACTION_CHARS = 300

AnswerSummary = tuple[int, ...] | str
"""The start of an answer, short enough to store: its indexes, or its Action as text."""


class FaultKind(StrEnum):
    CRASH = "crash"
    TIMEOUT = "timeout"
    ILLEGAL = "illegal"
    PROTOCOL = "protocol"
    MEMORY = "memory"
    UNAVAILABLE = "unavailable"


@dataclass(frozen=True)
class Fault:
    seat: int
    kind: FaultKind
    detail: str
    """Words that follow the bot's name, such as "exited with status 3"."""
    decision: int
    """How many decisions the seat had made before this one."""
    answer: AnswerSummary | None
    """The illegal answer. None for the other kinds of fault."""
    log: str


def summarize_answer(game: Game, answer: Answer) -> AnswerSummary:
    if not isinstance(answer, bytes):
        return tuple(answer[:_MAX_CHOICES])
    text = f"the bytes {answer[:_MAX_ACTION_CHARS]!r}"
    if len(answer) <= MAX_ACTION_BYTES:
        with suppress(DecodeError):
            text = f"{{{' '.join(str(game.decode('Action', answer)).split())}}}"
    return text if len(text) <= _MAX_ACTION_CHARS else f"{text[:_MAX_ACTION_CHARS]}..."


def format_answer(summary: AnswerSummary) -> str:
    """The words that follow "It answered"."""
    return str(list(summary)) if isinstance(summary, tuple) else summary


def forfeiting(board: Board, seats: Collection[int]) -> set[int]:
    """The seats that forfeit when these have faulted. A fixed side forfeits together."""
    return {seat for slot in board.slots if not set(slot).isdisjoint(seats) for seat in slot}


def stand_in_stream(seat: int) -> str:
    """The name of the chance stream that plays at random for a seat after it forfeits."""
    return f"stand-in for {seat}"


def forfeit_side(seat: int) -> str:
    return f"forfeit {seat}"


def final_outcome(match: Match, faulted: Iterable[int]) -> Outcome:
    """The outcome of a match that is over, in which those who faulted or resigned rank last."""
    outcome, out = match.state.outcome, [*faulted, *match.resigned]
    assert outcome is not None
    return with_forfeits(match.board, outcome, out) if out else outcome


def with_forfeits(board: Board, outcome: Outcome, faulted: Collection[int]) -> Outcome:
    """Returns the outcome with the forfeiting seats ranked last, as sides of their own.

    If the game declares its lowest score, those seats get it. Otherwise a bot could crash in a bad
    position, and hope that the random play which finishes the match is lucky.
    """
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
    scores = outcome.scores
    if scores is not None and board.scoring:
        lowest = board.scoring.lowest
        scores = [min(score, lowest) if seat in out else score for seat, score in enumerate(scores)]
    return Outcome(sides, ranks, outcome.turns, scores)
