"""The short test at the start of a tournament: can a bot start, and answer at all?"""

from collections import Counter

from arena.lineups import Lineup
from arena.starts.pool import Pool
from arena.worker.messages import QualificationFailure
from engine.faults import FaultKind
from engine.game import Board
from engine.referee import probe
from engine.referee.session import BotSession

_TRIES = 9
_TRIES_FOR_A_TIMEOUT = 3
"""A timeout or an outage takes seconds, where any other failure is seen at once."""
_MAX_HANGS_IN_A_ROW = 3


async def qualify(
    session: BotSession, bot: str, board: Board, pool: Pool, secret: bytes, hangs: Counter[Board]
) -> QualificationFailure | None:
    """One legal answer is enough, in any seat. The deals are none that a rated match has.

    `hangs` counts the matches in a row in which a board's rules have hung. After a few, every bot
    passes, so that a large field does not wait for one hang after another.
    """
    alone = Lineup(board.name, (bot,), rotations=0)
    refused, failures = None, 0
    for counter in range(_TRIES):
        if hangs[board] >= _MAX_HANGS_IN_A_ROW:
            return None
        deal = alone.deal(secret, counter)
        started, seat = (
            board.starting(pool.start(board, secret, alone, counter)),
            counter % board.seats,
        )
        reply, game_fault = await probe.first_decision(session, started, deal, seat)
        hangs[board] = hangs[board] + 1 if game_fault and game_fault.is_hang else 0
        if reply is None:
            continue
        if reply.failure is None:
            return None
        kind = reply.failure.kind
        reason = f"gave no legal answer. In its last try it {reply.failure} ({kind})"
        if kind is FaultKind.UNAVAILABLE:
            reason = str(reply.failure)
        refused = QualificationFailure(reason, session.connection.log_tail())
        failures += (
            _TRIES_FOR_A_TIMEOUT if kind in (FaultKind.TIMEOUT, FaultKind.UNAVAILABLE) else 1
        )
        if failures >= _TRIES:
            break
    return refused
