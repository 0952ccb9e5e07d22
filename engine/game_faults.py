"""A failure of a game's own rules: what is recorded of it, and how it is repeated with no bots."""

import re
import traceback
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from copsarena.v1.referee_pb2 import RefereeMessage
from engine import hangs, limits, replay
from engine.errors import ArenaError
from engine.game import Board
from engine.hangs import RulesHang, calls_rules, watch_for_hangs
from engine.limits import OverLimit
from engine.match import IllegalAnswer, Match
from engine.messages import SeatMessages
from engine.program.process import ProgramFailed
from engine.rulings import FIRST_CODE, Ruling
from engine.start import USUAL_START, Start

RULES_ERRORS = (Exception, RulesHang)
"""What a call of the rules may raise."""

_CALLERS = re.compile(r"arena\.|engine\.(game_faults|match|messages|referee|state)\b")
"""Modules whose frames are left out of the start of a traceback."""
_MAX_SUMMARY_CHARS, _MAX_TRACEBACK_CHARS = 300, 8000


@dataclass(frozen=True)
class GameFault:
    board: str
    deal: bytes
    choices: bytes
    """The packed choices that led to it."""
    is_hang: bool
    summary: str
    """One sentence."""
    traceback: str
    """For a program, the end of its standard error. Empty if the game went over a limit."""
    start: Start = USUAL_START
    """A results folder does not store it, since it follows from the match's id."""

    @property
    def kind(self) -> tuple[str, ...]:
        """Faults of one kind probably have one cause. Their numbers and values may differ."""
        places = re.findall(r'File ".*", line \d+', self.traceback)
        return self.board, re.split(r"[\d(]", self.summary)[0], *places[-1:] * (not self.is_hang)

    @staticmethod
    def of(board: Board, deal: bytes, match: Match | None, error: BaseException) -> "GameFault":
        """`match` is None if the rules failed while they were dealing."""
        is_hang, lines = isinstance(error, RulesHang), _format_traceback(error)
        if isinstance(error, OverLimit):
            summary, lines = str(error), []
        elif isinstance(error, ProgramFailed):
            is_hang, summary, lines = error.is_hang, error.summary, [error.log]
        elif is_hang:
            summary = f"The rules hung: one call took over {hangs.MAX_CALL_SECONDS:g} s."
            lines.pop()  # It names RulesHang, which is no part of the game.
        else:
            summary = f"The rules raised {error!r:.{_MAX_SUMMARY_CHARS}}."
        text = "".join(lines).rstrip()[-_MAX_TRACEBACK_CHARS:]
        choices = replay.pack(match.choices if match else [])
        return GameFault(
            board.name, deal, choices, is_hang, _plain(summary), _plain(text), board.start
        )


class GameError(ArenaError):
    """A game failed in a match that is stored nowhere."""

    def __init__(self, fault: GameFault) -> None:
        super().__init__(fault)
        self.fault = fault

    def __str__(self) -> str:
        return f"The game {self.fault.board} failed. {self.fault.summary}"


@calls_rules
def repeat(board: Board, deal: bytes, choices: bytes) -> GameFault | None:
    """Plays the choices and builds every message. Returns None if the game does not fail."""
    watch_for_hangs()
    match, left = None, deque[Any](replay.unpack(choices))
    try:
        match = Match(board, deal)
        seats = [SeatMessages(match, seat) for seat in range(board.seats)]
        for seat, messages in enumerate(seats):
            message = RefereeMessage()
            messages.add_start(message, 0, with_schema=False)
            limits.check_setup(seat, message.started[0].setup)
        with suppress(IllegalAnswer):  # The choices have run out, or the rules have changed.
            while match.waiting:
                while left and type(left[0]) is int and left[0] >= FIRST_CODE:
                    match.rule(Ruling.of(left.popleft()))
                questions = list(match.waiting.values())
                for question in questions:
                    message = RefereeMessage()
                    seats[question.seat].add_decision(message, 0, 0)
                    limits.check_options(question.seat, message.decisions[0].options)
                for question in questions:
                    answer: Any = [left.popleft() for _ in range(min(question.picks, len(left)))]
                    is_action = bytes in map(type, answer)
                    match.answer(question.seat, answer[0] if is_action else answer)
        (limits.check_events if match.waiting else limits.check_end)(match.state)
    except RULES_ERRORS as error:
        return GameFault.of(board, deal, match, error)
    return None


def _format_traceback(error: BaseException) -> list[str]:
    """The traceback from the game's first frame on, or all of it if the game has none."""
    start = error.__traceback__
    while start and _CALLERS.match(start.tb_frame.f_globals.get("__name__", "")):
        start = start.tb_next
    return traceback.format_exception(type(error), error, start or error.__traceback__)


def _plain(text: str) -> str:
    """The text without a terminal's colour codes, and without what UTF-8 can't encode."""
    return re.sub(r"\x1b(\[[\d;]*m)?", "", text).encode(errors="backslashreplace").decode()
