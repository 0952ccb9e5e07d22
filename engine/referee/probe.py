"""Asks a bot single decisions, outside any rated match."""

from collections.abc import AsyncIterator
from dataclasses import dataclass

from engine.faults import FaultKind
from engine.game import Board
from engine.game_faults import GameError, GameFault
from engine.hangs import calls_rules
from engine.match import RESIGN, Answer, IllegalAnswer
from engine.referee.connection import BotFailure
from engine.referee.live_match import LiveMatch, SeatState
from engine.referee.session import UNAVAILABLE, BotSession
from engine.replay import Replay


@dataclass(frozen=True)
class Reply:
    """The result of asking a seat one decision. `decision` is its number, counted from 0."""

    decision: int
    answer: Answer | None
    failure: BotFailure | None


async def first_decision(
    session: BotSession, board: Board, deal: bytes, seat: int
) -> tuple[Reply | None, GameFault | None]:
    """Asks the seat's first decision in a match of random play, if the match gets that far."""
    try:
        live_match = _match_with_one_bot(session, board, deal, seat)
    except GameError as error:
        return None, error.fault
    live_match.advance()
    reply = None
    if live_match.match.waiting:
        reply = await _ask(live_match.seat_states[seat])
        live_match.play_randomly_for([seat])
    return reply, live_match.game_fault


async def ask_again(session: BotSession, replay: Replay, seat: int) -> AsyncIterator[Reply]:
    """Asks the seat each of its decisions in turn. The match follows the replay regardless."""
    live_match = _match_with_one_bot(session, replay.board, replay.deal, seat)
    for answering in replay.decisions(live_match.match):
        if answering == seat:
            reply = await _ask(live_match.seat_states[seat])
            if reply is None:
                assert live_match.game_fault is not None
                raise GameError(live_match.game_fault)
            yield reply
            live_match.seat_states[seat].mark_answered()


def _match_with_one_bot(session: BotSession, board: Board, deal: bytes, seat: int) -> LiveMatch:
    sessions = [session if other == seat else None for other in range(board.seats)]
    return LiveMatch(board, deal, sessions, done=lambda live_match: None)


async def _ask(seat_state: SeatState) -> Reply | None:
    """Returns None if the game could not build the decision."""
    answer: Answer | None = None
    try:
        if not (answers := await seat_state.session.ask([seat_state])):
            return None
        (answer,) = answers
        if (reason := seat_state.session.outages.get(seat_state)) is not None:
            failure = BotFailure(FaultKind.UNAVAILABLE, f"{UNAVAILABLE}: {reason}")
            return Reply(seat_state.answered, None, failure)
        if answer is not RESIGN:
            _check(seat_state, answer)
    except IllegalAnswer as error:
        return Reply(seat_state.answered, answer, BotFailure(FaultKind.ILLEGAL, str(error)))
    except BotFailure as failure:
        await seat_state.session.restart()
        return Reply(seat_state.answered, None, failure)
    return Reply(seat_state.answered, answer, None)


@calls_rules
def _check(seat_state: SeatState, answer: Answer) -> None:
    """A hang in `State.accept` becomes an IllegalAnswer."""
    seat_state.match.check(seat_state.seat, answer)
