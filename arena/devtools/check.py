"""Tries a bot as a tournament would, and finds out what its author needs to know."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from arena.hosting.build.builder import BuildFailed
from arena.packages.version import BotVersion
from arena.worker.match_runner import MatchRunner
from engine.chance import deal_from_seed
from engine.faults import Fault
from engine.game import Board
from engine.game_faults import RULES_ERRORS, GameFault
from engine.hangs import calls_rules, watch_for_hangs
from engine.match import Match
from engine.referee.connection import BotFailure
from engine.referee.live_match import LiveMatch, SeatState
from engine.referee.match_loop import MatchLoop, MatchSpec
from engine.referee.session import BotSession
from engine.replay import Replay

MATCHES_IN_A_SEAT = 2
_DEALS_TO_SEARCH = 200
_MAX_FAILED_DEALS = 3
_SECONDS_FOR_A_BOARD = 5.0
"""After this long, random play finishes a slow bot's matches, except one in each role."""
_RESTART_AFTER = 2
"""The number of messages after which the bot is restarted."""


@dataclass(frozen=True)
class FaultWithReplay:
    fault: Fault
    replay: Replay


@dataclass
class BoardCheck:
    board: Board
    with_start: Callable[[bytes], Board]
    """Gives the board with the map or opening of a deal."""
    roles: set[str] = field(default_factory=set)
    matches: int = 0
    cut_short: int = 0
    """Those of the matches that random play finished, to save time."""
    whole_roles: set[str] = field(default_factory=set)
    """The roles in which it has played a match to the end."""
    decisions: int = 0
    slowest: float = 0.0
    reproducible: bool = True
    faults: list[FaultWithReplay] = field(default_factory=list)
    game_faults: list[GameFault] = field(default_factory=list)
    """The matches in which the game failed. They count neither for the bot nor against it."""


@dataclass
class CheckResult:
    build_log: str = ""
    build_seconds: float = 0.0
    problem: str | None = None
    """Why it could not play at all, in words that follow its name."""
    log: str = ""
    start_seconds: float = 0.0
    peak_memory: int = 0
    boards: list[BoardCheck] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return self.problem is None and not any(board.faults for board in self.boards)


async def check_bot(
    runner: MatchRunner,
    package: BotVersion,
    boards: Sequence[Board],
    on_progress: Callable[[str], None],
) -> CheckResult:
    """Plays each board twice: with a restart in mid-match, and then without.

    An engine is not restarted, since it rightly keeps what its earlier searches found.
    """
    check_result = CheckResult()
    began = time.monotonic()
    try:
        launch = await runner.launcher(package)
    except BuildFailed as failed:
        check_result.problem, check_result.log = f"did not build: {failed.reason}", failed.log
        return check_result
    check_result.build_log = await runner.build_log(package)
    check_result.build_seconds = time.monotonic() - began
    # Two processes play the same deals, and should give the same answers.
    first, second = sessions = [runner.session(package, launch) for _ in range(2)]
    try:
        began = time.monotonic()
        await first.connection.open(first.limits.start_time)
        check_result.start_seconds = time.monotonic() - began
        _record_memory(check_result, first)
        for board in boards:
            on_progress(f"Playing {board}")
            result = BoardCheck(board, partial(runner.with_start, board))
            seats = _seats_to_try(result)
            restart = not package.manifest.is_engine
            restarted = await _play(first, result, seats, check_result, restart=restart)
            if not result.faults:
                seats = {deal: seats[deal] for deal in restarted}
                unbroken = await _play(second, result, seats, check_result, restart=False)
                result.reproducible = all(
                    _same(restarted[deal], unbroken[deal], seats[deal]) for deal in unbroken
                )
            check_result.boards.append(result)
    except BotFailure as failure:
        await first.connection.reset()
        check_result.problem, check_result.log = str(failure), first.connection.log_tail()
    finally:
        for session in sessions:
            await session.close()
    return check_result


@calls_rules
def _seats_to_try(result: BoardCheck) -> dict[bytes, int]:
    """Returns deals, each with a seat, that give the bot each role and each slot a few times."""
    watch_for_hangs()
    board = result.board
    chosen: dict[bytes, int] = {}
    needed = dict.fromkeys([*board.game.roles, *board.slots], MATCHES_IN_A_SEAT)
    for number in range(_DEALS_TO_SEARCH):
        deal, slot = (
            deal_from_seed(f"check {board} {number}"),
            board.slots[number % len(board.slots)],
        )
        seat = slot[number // len(board.slots) % len(slot)]
        started = result.with_start(deal)
        try:
            role = Match(started, deal).state.role(seat)
        except RULES_ERRORS as error:
            result.game_faults.append(GameFault.of(started, deal, None, error))
            if len(result.game_faults) == _MAX_FAILED_DEALS:
                break
            continue
        if needed.setdefault(role, 1) > 0 or needed[slot] > 0:
            chosen[deal] = seat
            needed[role] -= 1
            needed[slot] -= 1
        if max(needed.values()) <= 0:
            break
    return chosen


async def _play(
    session: BotSession,
    result: BoardCheck,
    seats: dict[bytes, int],
    check_result: CheckResult,
    *,
    restart: bool,
) -> dict[bytes, LiveMatch]:
    """Records the matches that end with a result, and returns them by their deals."""
    board = result.board
    live_matches: dict[bytes, LiveMatch] = {}
    cut_short: set[bytes] = set()

    def record(deal: bytes, live_match: LiveMatch) -> None:
        live_matches[deal] = live_match
        _record(result, live_match, seats[deal], is_whole=deal not in cut_short)

    specs = []
    for deal, seat in seats.items():
        sessions = [session if other == seat else None for other in range(board.seats)]
        specs.append(MatchSpec(deal, deal, sessions, result.with_start(deal).start))
    batch = MatchLoop(board, specs, record)
    stop_at, rounds = time.monotonic() + _SECONDS_FOR_A_BOARD, 0
    while await batch.play_round():
        rounds += 1
        if rounds == _RESTART_AFTER or not batch.live:
            _record_memory(check_result, session)
        if restart and rounds == _RESTART_AFTER and not session.connection.plays_one_match:
            await session.restart()
        if time.monotonic() > stop_at and rounds > 2 * _RESTART_AFTER:
            # Each match that is still to begin gets one decision.
            for seat_state in _not_needed(session, result):
                cut_short.add(seat_state.live_match.deal)
                seat_state.live_match.play_randomly_for([seat_state.seat])
    result.game_faults += batch.game_faults.values()
    return {deal: live_matches[deal] for deal in seats if deal in live_matches}


def _not_needed(session: BotSession, result: BoardCheck) -> Iterator[SeatState]:
    """Yields the waiting seats, except the furthest one in each role that lacks a whole match."""
    covered = set(result.whole_roles)
    for seat_state in sorted(session.due, key=lambda seat_state: -seat_state.answered):
        role = seat_state.match.state.role(seat_state.seat)
        if role in covered or result.faults:
            yield seat_state
        covered.add(role)


def _record_memory(check_result: CheckResult, session: BotSession) -> None:
    if session.connection.process:
        check_result.peak_memory = max(
            check_result.peak_memory, session.connection.process.peak_memory()
        )


def _record(result: BoardCheck, live_match: LiveMatch, seat: int, *, is_whole: bool) -> None:
    seat_state, role = live_match.seat_states[seat], live_match.match.state.role(seat)
    result.roles.add(role)
    result.matches += 1
    if is_whole:
        result.whole_roles.add(role)
    else:
        result.cut_short += 1
    result.decisions += seat_state.answered
    result.slowest = max(result.slowest, seat_state.slowest)
    replay = Replay(live_match.match.board, live_match.deal, live_match.match.choices)
    result.faults += [FaultWithReplay(fault, replay) for fault in live_match.faults]


def _same(one: LiveMatch, other: LiveMatch, seat: int) -> bool:
    """Whether the seat gave the same answers in both matches, as far as it played in both."""
    compared = min(one.seat_states[seat].answered, other.seat_states[seat].answered)
    replay = Replay(one.match.board, one.deal, one.match.choices)
    match, used = Match(replay.board, replay.deal), 0
    for answering in replay.decisions(match):
        if not compared:
            break
        used += match.waiting[answering].picks
        compared -= answering == seat
    return one.match.choices[:used] == other.match.choices[:used]
