"""Asks a bot that mostly waits many decisions at once, and lets other bots think meanwhile."""

import asyncio
import math
import time
from collections import Counter
from collections.abc import Sequence

from engine.match import Answer
from engine.referee.clock import Clock, ClockControl, TimeControl
from engine.referee.clocked import ClockedSession
from engine.referee.connection import BotFailure, Connection
from engine.referee.live_match import SeatState
from engine.referee.session import MESSAGE_BYTES, BotSession
from engine.referee.stream import BotStream

_SHARED_CPU = 0.1
"""The share of `move_time` that it may spend on the CPU, in one message, while others think."""
_CHECK_INTERVAL = 0.05
_FIRST_MESSAGE = 64
"""The most decisions in a message until their size in bytes is known."""
_MAX_FAILED_MESSAGES = 3
"""A seat that was left unanswered in so many failed messages is asked alone from then on."""
_MIN_POSTPONEMENT, _POSTPONEMENT_SHARE = 0.1, 0.25
"""A message that is not full is held back this long, or this share of the last one's time."""


def new_session(
    connection: Connection, limits: TimeControl, max_matches: int | None, concurrency: int
) -> BotSession:
    if isinstance(limits, ClockControl):
        return ClockedSession(connection, limits, max_matches)
    if concurrency > 1:
        return WaitingSession(connection, limits, min(max_matches or concurrency, concurrency))
    return BotSession(connection, limits, max_matches)


class WaitingSession(BotSession):
    """Holds up to `concurrency` matches, and gets all their decisions in one message.

    If a message fails, the answers that came in time are played. A local bot is then restarted
    and asked the others one at a time, until one of them fails. A remote bot forfeits them.
    """

    def __init__(self, connection: Connection, limits: TimeControl, concurrency: int) -> None:
        super().__init__(connection, limits, concurrency)
        self.latency = 0.0
        """The seconds that its last message took."""
        self._cpu: asyncio.Lock | None = None
        """During a turn, the lock that a bot holds to think."""
        self._timely: list[Answer | None] = []
        """The answers to the last message that are known to have come in time."""
        self._suspects: list[SeatState] = []
        """The seats that the last failed message left unanswered."""
        self._to_ask_alone: set[SeatState] = set()
        self._failed_messages: Counter[SeatState] = Counter()
        self._send_at = math.inf

    def begin_batch(self) -> None:
        super().begin_batch()
        self.has_ended_a_match = False
        self._message_size = _FIRST_MESSAGE

    @property
    def is_in_use(self) -> bool:
        return bool(self.seats_held or self._cpu)

    def has_room(self, round_seconds: float = 0.0) -> bool:
        return self.seats_held < self._max_matches

    def should_send(self) -> bool:
        """Whether to send what is due now, although other bots may soon add to it."""
        now = time.monotonic()
        longest = max(_MIN_POSTPONEMENT, _POSTPONEMENT_SHARE * self.latency)
        self._send_at = min(self._send_at, now + longest)
        return len(self.due) >= self.seats_held or now >= self._send_at

    async def take_shared_turn(self, cpu: asyncio.Lock) -> None:
        """Takes a turn with the lock, and releases the lock for as long as the bot only waits."""
        async with cpu:
            self._cpu, self._send_at = cpu, math.inf
            try:
                await self.take_turn()
            finally:
                self._cpu = None

    async def take_turn(self) -> None:
        if not self.due:
            return
        try:
            await self.connection.open(self.limits.start_time)
        except BotFailure as failure:
            await self._recover([self.due.popleft()], failure)
            return
        seat_states = self._take_due()
        try:
            answers = await self.ask(seat_states)
        except BotFailure as failure:
            await self._recover_message(seat_states, failure)
        else:
            self._blame_uncertain = bool(self._next.ended)  # A match may have ended meanwhile.
            self._play_still_due(seat_states, answers)

    def leave(self, seat_state: SeatState, fault: str) -> None:
        super().leave(seat_state, fault)
        self.has_ended_a_match = True
        self._to_ask_alone.discard(seat_state)
        self._failed_messages.pop(seat_state, None)

    def _take_due(self) -> list[SeatState]:
        suspect = next(filter(self._to_ask_alone.__contains__, self.due), None)
        if suspect or self._keeps_failing(self.due[0]):
            taken = [suspect or self.due[0]]
        else:
            taken = [seat_state for seat_state in self.due if not self._keeps_failing(seat_state)]
            del taken[self._message_size :]
        for seat_state in taken:
            self.due.remove(seat_state)
        return taken

    def _keeps_failing(self, seat_state: SeatState) -> bool:
        return self._failed_messages[seat_state] >= _MAX_FAILED_MESSAGES

    def _play_still_due(
        self, seat_states: Sequence[SeatState], answers: Sequence[Answer | None]
    ) -> None:
        for seat_state, answer in zip(seat_states, answers, strict=True):
            # A seat is no longer due if its side has forfeited while the bot was waiting.
            if seat_state.due and answer is not None:
                self._to_ask_alone.discard(seat_state)
                self._play([seat_state], [answer])

    async def _recover_message(self, seat_states: list[SeatState], failure: BotFailure) -> None:
        answers = self._timely if None in self._timely else [None] * len(seat_states)
        pairs = zip(seat_states, answers, strict=True)
        unanswered = [state for state, answer in pairs if answer is None and state.due]
        if not self.connection.restartable:
            for seat_state in unanswered:
                self._forfeit(seat_state, failure.kind, str(failure), None)
        elif len(seat_states) == 1 and unanswered:
            await self._recover(unanswered, failure)
            if not unanswered[0].due:
                self._clear_suspects()
        else:
            await self.restart()
            self._suspects = unanswered
            self._to_ask_alone.update(unanswered)
            self._failed_messages.update(unanswered)
            self.due.extend(unanswered)
        self._play_still_due(seat_states, answers)

    def _clear_suspects(self) -> None:
        """A seat has forfeited by itself, which explains the last failed message."""
        self._failed_messages -= Counter(self._suspects)
        self._suspects = []
        self._to_ask_alone.clear()

    async def _wait(self, stream: BotStream, clock: Clock) -> bool:
        cpu, process, in_time = self._cpu, self.connection.process, False
        if cpu is None:
            return await super()._wait(stream, clock)
        self._timely, outcome = [], None
        cpu.release()
        try:
            outcome = await self._watch(stream, clock, _SHARED_CPU * self.limits.move_time)
            in_time = bool(outcome)
        finally:
            if process and not in_time:
                process.pause()
            with clock.stopped():
                await cpu.acquire()
        if outcome is None:  # It is thinking, so it goes on only while no other bot does.
            assert process is not None
            process.resume()
            return bool(await self._watch(stream, clock, math.inf))
        return in_time

    async def _watch(self, stream: BotStream, clock: Clock, max_cpu: float) -> bool | None:
        """Returns whether all answers came in time, or None once the bot has used `max_cpu`."""
        process = self.connection.process
        cpu_before = process.cpu_time() if process else 0.0
        while not process or process.cpu_time() - cpu_before <= max_cpu:
            is_over = await stream.wait(min(clock.interval(), _CHECK_INTERVAL))
            if not is_over:
                clock.tick()
            has_run_out = clock.has_run_out()
            if stream.violation:
                self._timely = []
            elif not (has_run_out and process):  # A remote bot gets the benefit of the doubt.
                self._timely = stream.answers.copy()
            if is_over:
                return await self.connection.wait(stream, clock)
            if has_run_out:
                return False
        return None

    def _charge(self, seat_states: Sequence[SeatState], elapsed: float, overtime: float) -> None:
        """Each decision has waited for the whole message."""
        for seat_state in seat_states:
            super()._charge([seat_state], elapsed, overtime if len(seat_states) == 1 else 0.0)

    def _resize(self, count: int, elapsed: float, size: int) -> None:
        self.latency = elapsed
        self._message_size = max(MESSAGE_BYTES * count // size, 1)
