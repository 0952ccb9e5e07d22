"""The short test at the start of a tournament: can a bot start, and answer at all?"""

from arena.lineups import Lineup
from arena.worker.messages import QualificationFailure
from engine.faults import FaultKind
from engine.game import Board
from engine.referee import probe
from engine.referee.session import BotSession

_TRIES = 9
_TRIES_FOR_A_TIMEOUT = 3
"""A timeout takes seconds, where any other failure is seen at once."""


async def qualify(
    session: BotSession, bot: str, board: Board, secret: bytes
) -> QualificationFailure | None:
    """One legal answer is enough, in any seat. The deals are none that a rated match has."""
    alone = Lineup(board.name, (bot,), rotations=0)
    refused, failures = None, 0
    for counter in range(_TRIES):
        deal = alone.deal(secret, counter)
        reply = await probe.first_decision(session, board, deal, counter % board.seats)
        if reply is None:
            continue
        if reply.failure is None:
            return None
        reason = f"gave no legal answer. In its last try it {reply.failure} ({reply.failure.kind})"
        refused = QualificationFailure(reason, session.connection.log_tail())
        failures += _TRIES_FOR_A_TIMEOUT if reply.failure.kind is FaultKind.TIMEOUT else 1
        if failures >= _TRIES:
            break
    return refused
