"""Tries a bot as a tournament would, and finds out what its author needs to know."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from arena.hosting.build import BuildFailed
from arena.packages.package import Package
from arena.play.stage import Stage
from engine.chance import deal_from_seed
from engine.faults import Fault
from engine.game import Board
from engine.match import Match
from engine.referee.batch import Batch, Fixture
from engine.referee.connection import Lapse
from engine.referee.player import Player
from engine.referee.table import Table
from engine.replay import Replay

MATCHES_IN_A_SEAT = 2
_DEALS_TO_SEARCH = 200
_SECONDS_FOR_A_BOARD = 5.0
"""After this long, random play finishes a slow bot's matches."""
_RESTART_AFTER = 2
"""Messages."""


@dataclass(frozen=True)
class Mishap:
    fault: Fault
    replay: Replay


@dataclass
class BoardCheck:
    board: Board
    roles: set[str] = field(default_factory=set)
    matches: int = 0
    decisions: int = 0
    slowest: float = 0.0
    reproducible: bool = True
    mishaps: list[Mishap] = field(default_factory=list)


@dataclass
class Checkup:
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
        return self.problem is None and not any(board.mishaps for board in self.boards)


async def check_bot(
    stage: Stage, package: Package, boards: Sequence[Board], say: Callable[[str], None]
) -> Checkup:
    """Plays each board twice: with a restart in mid-match, and then without."""
    checkup = Checkup()
    began = time.monotonic()
    try:
        launch = await stage.launcher(package)
    except BuildFailed as failed:
        checkup.problem, checkup.log = f"did not build: {failed.reason}", failed.log
        return checkup
    checkup.build_log = await stage.build_log(package)
    checkup.build_seconds = time.monotonic() - began
    # Two processes play the same deals, and should give the same answers.
    first, second = players = [stage.player(package, launch) for _ in range(2)]
    try:
        began = time.monotonic()
        await first.connection.open(first.limits.start_time)
        checkup.start_seconds = time.monotonic() - began
        _note_memory(checkup, first)
        for board in boards:
            say(f"Playing {board}")
            result = BoardCheck(board)
            seats = _seats_to_try(board)
            restarted = await _play(first, board, seats, checkup, restart=True)
            _note(result, restarted, seats)
            if not result.mishaps:
                unbroken = await _play(second, board, seats, checkup, restart=False)
                _note(result, unbroken, seats)
                result.reproducible = all(map(_same, restarted, unbroken, seats.values()))
            checkup.boards.append(result)
    except Lapse as lapse:
        await first.connection.reset()
        checkup.problem, checkup.log = str(lapse), first.connection.log_tail()
    finally:
        for player in players:
            await player.close()
    return checkup


def _seats_to_try(board: Board) -> dict[bytes, int]:
    """Deals, each with a seat, that give the bot each role and each slot a few times."""
    chosen: dict[bytes, int] = {}
    needed = dict.fromkeys([*board.game.roles, *board.slots], MATCHES_IN_A_SEAT)
    for number in range(_DEALS_TO_SEARCH):
        deal, slot = (
            deal_from_seed(f"check {board} {number}"),
            board.slots[number % len(board.slots)],
        )
        seat = slot[number // len(board.slots) % len(slot)]
        role = Match(board, deal).state.role(seat)
        if needed[role] > 0 or needed[slot] > 0:
            chosen[deal] = seat
            needed[role] -= 1
            needed[slot] -= 1
        if max(needed.values()) <= 0:
            break
    return chosen


async def _play(
    player: Player, board: Board, seats: dict[bytes, int], checkup: Checkup, *, restart: bool
) -> list[Table]:
    tables: dict[bytes, Table] = {}
    fixtures = [
        Fixture(deal, deal, [player if each == seat else None for each in range(board.seats)])
        for deal, seat in seats.items()
    ]
    batch = Batch(board, fixtures, tables.__setitem__)
    stop_at, rounds = time.monotonic() + _SECONDS_FOR_A_BOARD, 0
    while await batch.play_round():
        rounds += 1
        if rounds == _RESTART_AFTER or not batch.live:
            _note_memory(checkup, player)
        if restart and rounds == _RESTART_AFTER:
            await player.restart()
        while player.due and time.monotonic() > stop_at and rounds > 2 * _RESTART_AFTER:
            # Each match that is still to begin gets one decision.
            player.due[0].table.hand_over([player.due[0].seat])
    return [tables[deal] for deal in seats]


def _note_memory(checkup: Checkup, player: Player) -> None:
    if player.connection.process:
        checkup.peak_memory = max(checkup.peak_memory, player.connection.process.peak_memory())


def _note(result: BoardCheck, tables: Sequence[Table], seats: dict[bytes, int]) -> None:
    for table in tables:
        place = table.places[seats[table.deal]]
        result.roles.add(table.match.state.role(place.seat))
        result.matches += 1
        result.decisions += place.answered
        result.slowest = max(result.slowest, place.slowest)
        replay = Replay(result.board, table.deal, table.match.choices)
        result.mishaps += [Mishap(fault, replay) for fault in table.faults]


def _same(one: Table, other: Table, seat: int) -> bool:
    """Whether the seat answered alike, as far as it played in both."""
    compared = min(one.places[seat].answered, other.places[seat].answered)
    replay = Replay(one.match.board, one.deal, one.match.choices)
    match, used = Match(replay.board, replay.deal), 0
    for answering in replay.decisions(match):
        if not compared:
            break
        used += match.waiting[answering].picks
        compared -= answering == seat
    return one.match.choices[:used] == other.match.choices[:used]
