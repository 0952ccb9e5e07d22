"""Asks one bot process the decisions of its seats, and finds the match to blame if it fails."""

import math
from collections import deque
from collections.abc import Callable, Coroutine, Sequence

from copsarena.v1.referee_pb2 import RefereeMessage
from engine.counters import Counts, ProcessCounts
from engine.faults import AnswerSummary, Fault, FaultKind, summarize_answer
from engine.game_faults import RULES_ERRORS
from engine.hangs import calls_rules
from engine.limits import MAX_SETUP_BYTES
from engine.match import RESIGN, Answer, IllegalAnswer
from engine.referee.clock import MAX_DELAY, Clock, TimeControl
from engine.referee.connection import BotFailure, Connection
from engine.referee.live_match import Outage, SeatState
from engine.referee.outgoing import MAX_SENT_BYTES, Failures, over_limits, unsend_events
from engine.referee.stream import BotStream
from engine.scoresheet import Evaluation

UNAVAILABLE = "said that it is unavailable"
MAX_DECISIONS = 512
"""In one message. More would gain little, and push the matches out of the CPU's cache."""
MESSAGE_BYTES = 1 << 19
"""The target size of a message. It is far below gRPC's 4 MB, in case the next one is larger."""
_SHARE_OF_MOVE_TIME = 0.25
"""The share of `move_time` that a message of many decisions is expected to take."""
_TARGET_ROUND_SECONDS = 0.05
"""The target time for one decision in each of a bot's matches, so that they all end soon."""
_INITIAL_MAX_LIVE, _MAX_LIVE_AFTER_FAILURE = 64, 16
"""The most matches that a bot holds until it finishes one. Each failure can take seconds."""
_LOG_TAIL = 4000
"""Characters. Python's dump of its threads after a segfault takes 2,000 or so by itself."""


class BotSession:
    _blame_uncertain: bool
    """Whether a failure now might have been caused by another match."""
    keeps_notes = False
    may_be_unavailable = False
    """Whether a match in which the bot says so has no result. Otherwise that is a fault."""

    def __init__(
        self, connection: Connection, limits: TimeControl, max_matches: int | None = None
    ) -> None:
        self.connection = connection
        self.limits = limits
        self.due: deque[SeatState] = deque()
        """The seats that it has yet to answer for."""
        self.seats_held = 0
        self.notes: dict[SeatState, str] = {}
        """The notes on the answers to the last message."""
        self.outages: dict[SeatState, str] = {}
        """For the answers to that message in which the bot was unavailable, its reasons."""
        self.counts = ProcessCounts()
        self.clean: Callable[[str], str] = str
        """Makes the bot's notes, reasons and names of counters safe to store and to show."""
        self._evaluations: dict[SeatState, Evaluation] = {}
        self._counted: dict[SeatState, Counts] = {}
        self._max_matches = max_matches or math.inf
        self._max_live = min(self._max_matches, _INITIAL_MAX_LIVE)
        self._delays: dict[SeatState, float] = {}
        """The total `Clock.delay` of each seat that has caused any."""
        self._stream: BotStream | None = None
        self._reset_stream_state(None)
        self.begin_batch()

    def begin_batch(self) -> None:
        """Forgets how the last batch went, which may have been on another board."""
        self._one_at_a_time = not self.connection.restartable
        """Whether it is asked one decision at a time, so that a failure has one match to blame."""
        self._pace = math.inf
        """The recent time for one decision, in seconds."""
        self._message_size = 1

    @property
    def is_reliable(self) -> bool:
        """Whether the bot has finished a match since its last failure."""
        return self._max_live > _INITIAL_MAX_LIVE

    def assume_reliable(self) -> None:
        """Lets a new process hold many matches at once, as another process of its bot has."""
        self._max_live = self._max_matches

    @property
    def is_in_use(self) -> bool:
        return bool(self.seats_held)

    def has_room(self, round_seconds: float = 0.0) -> bool:
        """Whether it can take a seat in one more match.

        `round_seconds` is the time that a round of that match takes anyway, because of a bot that
        waits. This bot then holds as many matches as it can serve in that time.
        """
        held = self.seats_held
        if round_seconds and held * self._pace < round_seconds and not self._one_at_a_time:
            return held < self._max_matches
        return not held or (held < self._max_live and held * self._pace < _TARGET_ROUND_SECONDS)

    async def take_turn(self) -> None:
        """Asks the decisions that are due, or as many as fit a message, and plays the answers."""
        due = self.due
        if self._one_at_a_time:
            # The newest first: then it holds few matches, and a restart has little to resend.
            seat_states = [due.pop()]
        else:
            seat_states = [due.popleft() for _ in range(min(len(due), self._message_size))]
        try:
            answers = await self.ask(seat_states)
        except BotFailure as failure:
            await self._recover(seat_states, failure)
        else:
            self._play(seat_states, answers)

    def _play(self, seat_states: Sequence[SeatState], answers: Sequence[Answer]) -> None:
        if self.notes:
            for seat_state in filter(self.notes.__contains__, seat_states):
                seat_state.keep_note(self.notes[seat_state])
        if self._counted:
            for seat_state in filter(self._counted.__contains__, seat_states):
                seat_state.count(self._counted[seat_state])
        evaluations = self._evaluations
        for seat_state, answer in zip(seat_states, answers, strict=True):
            if answer is RESIGN:
                self._give_up(seat_state)
                continue
            try:
                seat_state.answer(answer)
            except IllegalAnswer as error:
                summary = summarize_answer(seat_state.match.board.game, answer)
                self._forfeit(seat_state, FaultKind.ILLEGAL, str(error), summary)
            else:
                seat_state.due = False
                if evaluations and seat_state in evaluations:
                    seat_state.live_match.evaluate(seat_state, evaluations[seat_state])
                seat_state.live_match.advance()

    def _give_up(self, seat_state: SeatState) -> None:
        live_match, reason = seat_state.live_match, self.outages.get(seat_state)
        if reason is None:
            live_match.resign(seat_state)
        elif not seat_state.due:  # Its match or its side's part in it has ended meanwhile.
            return
        elif self.may_be_unavailable:
            live_match.postpone(Outage(seat_state.seat, reason))
        else:
            self._forfeit(seat_state, FaultKind.UNAVAILABLE, UNAVAILABLE, None)

    async def ask(self, seat_states: list[SeatState]) -> list[Answer]:
        """Sends one message, and returns the answer for each seat. Raises BotFailure.

        Seats whose game fails, or that don't fit the message, are removed from the list.
        """
        connection, move_time = self.connection, self.limits.move_time
        if connection.plays_one_match and self._numbered and seat_states[0] not in self._known:
            await self.close()
        stream = await connection.open(self.limits.start_time)
        if stream is not self._stream:
            self._reset_stream_state(stream)
        self._blame_uncertain |= stream.closed
        message, data = self._fitting_message(seat_states, stream.next_id)
        if not seat_states:
            return []
        if message.started:
            await connection.prepare(message, self.limits.start_time)
        max_delay = self._delay_left(seat_states)
        clock = self._start_clock(seat_states, max_delay)
        size = stream.send(message, data)
        stream.notes = {} if self.keeps_notes else None
        try:
            in_time = await self._wait(stream, clock)
        finally:  # Even after a failure, a bot that waits has its timely answers played.
            self._read_extras(stream, seat_states)
        elapsed = clock.elapsed()
        if elapsed > move_time:
            self._record_delay(seat_states, clock)
        allowed = "" if in_time else self._allowed(seat_states)
        if in_time or len(seat_states) == 1:
            self._charge(seat_states, elapsed, clock.overtime())
        if not in_time:
            if clock.delay() > max_delay:
                allowed += f", and {MAX_DELAY:g} s of delay in the whole match"
            detail = f"was late (allowed {allowed}, waited {elapsed:.2f} s){connection.why_late()}"
            raise BotFailure(FaultKind.TIMEOUT, detail)
        self._blame_uncertain = False
        # The reply must fit a message too, and Actions can make it the larger one.
        self._resize(len(seat_states), elapsed, max(size, stream.action_bytes))
        return stream.answers  # type: ignore[return-value]  # An idle stream has every answer.

    def _read_extras(self, stream: BotStream, seat_states: Sequence[SeatState]) -> None:
        """Takes what the answers to the last message hold beside their choices."""
        clean, accept = self.clean, self.counts.accept
        if stream.notes is not None:
            self.notes = {seat_states[n]: clean(note) for n, note in stream.notes.items() if note}
        if stream.evaluations or self._evaluations:
            self._evaluations = {seat_states[n]: one for n, one in stream.evaluations.items()}
        if stream.counts or self._counted:
            self._counted = {seat_states[n]: accept(one, clean) for n, one in stream.counts.items()}
        if stream.outages or self.outages:
            self.outages = {seat_states[n]: clean(why) for n, why in stream.outages.items()}

    def leave(self, seat_state: SeatState, fault: str) -> None:
        """Frees a seat whose match is over. The bot hears of it with its next message."""
        self.seats_held -= 1
        self._delays.pop(seat_state, None)
        if not (fault or self._one_at_a_time):
            self._max_live = self._max_matches
        if seat_state in self._known:
            self._known.remove(seat_state)
            seat_state.add_end(self._next, seat_state.number, seat_state.live_match.outcome, fault)
            self._blame_uncertain = True
            self._unsent_bytes += self._next.ended[-1].ByteSize()
            if self._unsent_bytes > MESSAGE_BYTES:
                self.flush()

    def flush(self) -> None:
        """Sends the ends of matches now."""
        if self._stream and self._next.ended:
            self._stream.send(self._take_message())

    async def restart(self) -> None:
        """Ends the process. The next decision starts another, and sends it each match again."""
        await self.connection.reset()
        if self.connection.restartable:
            self._reset_stream_state(None)

    async def close(self) -> None:
        self.flush()
        await self.connection.close()

    def log_tail(self) -> str:
        """What is stored with a fault."""
        return self.connection.log_tail()[-_LOG_TAIL:]

    def _start_clock(self, seat_states: Sequence[SeatState], max_delay: float) -> Clock:
        limit = self.limits.move_time + self.connection.network_margin
        return self.connection.start_clock(limit, _bank(seat_states), max_delay)

    def _allowed(self, seat_states: Sequence[SeatState]) -> str:
        """The time that a message of these decisions has, in words."""
        bank = _bank(seat_states)
        return f"{self.limits.move_time:g} s" + (f" and {bank:.2g} s of bank" if bank else "")

    def _wait(self, stream: BotStream, clock: Clock) -> Coroutine[None, None, bool]:
        return self.connection.wait(stream, clock)

    def _reset_stream_state(self, stream: BotStream | None) -> None:
        """Starts again with a process that knows no match yet."""
        self._stream = stream
        self._known: set[SeatState] = set()
        self._games: set[str] = set()
        self._numbered = 0
        self._next = RefereeMessage()
        self._unsent_bytes = 0
        self._blame_uncertain = False

    def _take_message(self) -> RefereeMessage:
        message, self._next, self._unsent_bytes = self._next, RefereeMessage(), 0
        return message

    def _fitting_message(
        self, seat_states: list[SeatState], first_id: int
    ) -> tuple[RefereeMessage, bytes]:
        """Composes the message again, for fewer seats, until it can be sent."""
        while seat_states:
            numbered = self._numbered
            message, failures = self._compose(seat_states, first_id)
            data = message.SerializeToString()
            if len(data) > MAX_SETUP_BYTES and not failures:  # This is the lowest of the limits.
                failures = over_limits(message, seat_states)
            can_shrink = len(seat_states) > 1 or message.ended
            if not failures and not (len(data) > MAX_SENT_BYTES and can_shrink):
                return message, data
            self._take_back(message, seat_states, numbered)
            if not failures:
                fitting = max(len(seat_states) * MESSAGE_BYTES // len(data), 1)
                self.due.extendleft(reversed(seat_states[fitting:]))
                del seat_states[fitting:]
            for seat_state, error in failures.items():
                seat_state.live_match.fail(error)
            seat_states[:] = [seat for seat in seat_states if not seat.live_match.is_abandoned]
            self.flush()
        return RefereeMessage(), b""

    def _take_back(
        self, message: RefereeMessage, seat_states: Sequence[SeatState], numbered: int
    ) -> None:
        """Undoes `_compose`. `numbered` is how many matches had been started before it."""
        unsend_events(message, seat_states)
        self._known -= {seat_state for seat_state in seat_states if seat_state.number > numbered}
        self._games -= {start.game for start in message.started if start.schema}
        self._numbered = numbered
        self._next.ended.extend(message.ended)

    @calls_rules
    def _compose(
        self, seat_states: Sequence[SeatState], first_id: int
    ) -> tuple[RefereeMessage, Failures]:
        """Stops at the first seat whose game fails."""
        assert self._stream is not None
        message, known, move_time = self._take_message(), self._known, self.limits.move_time
        limit_ms = math.ceil(move_time * 1000) if move_time < math.inf else 0
        for id, seat_state in enumerate(seat_states, first_id):
            try:
                if seat_state not in known:
                    known.add(seat_state)
                    seat_state.number = self._numbered = self._numbered + 1
                    game = seat_state.match.board.game.id
                    seat_state.add_start(
                        message,
                        seat_state.number,
                        with_schema=game not in self._games,
                        reads=self._stream.reads,
                    )
                    self._games.add(game)
                seat_state.add_decision(
                    message, seat_state.number, id, limit_ms, int(seat_state.bank * 1000)
                )
            except RULES_ERRORS as error:
                return message, {seat_state: error}
        return message, {}

    def _charge(self, seat_states: Sequence[SeatState], elapsed: float, overtime: float) -> None:
        share = elapsed / len(seat_states)
        for seat_state in seat_states:
            seat_state.thinking += share
            if share > seat_state.slowest:
                seat_state.slowest = share
        if len(seat_states) == 1:
            seat_states[0].bank = max(seat_states[0].bank - overtime, 0.0)

    def _delay_left(self, seat_states: Sequence[SeatState]) -> float:
        if not self._delays:
            return MAX_DELAY
        delay = max(self._delays.get(seat_state, 0.0) for seat_state in seat_states)
        return max(MAX_DELAY - delay, 0.0)

    def _record_delay(self, seat_states: Sequence[SeatState], clock: Clock) -> None:
        share = clock.delay() / len(seat_states)
        for seat_state in seat_states:
            self._delays[seat_state] = self._delays.get(seat_state, 0.0) + share

    def _resize(self, count: int, elapsed: float, size: int) -> None:
        """Sets the size of the next message. The size falls at once, but grows in steps."""
        pace = max(elapsed, 1e-6) / count
        self._pace = (pace + self._pace) / 2 if pace < self._pace < math.inf else pace
        in_time = _SHARE_OF_MOVE_TIME * self.limits.move_time / self._pace
        grown = max(4 * count, self._message_size)
        fits = MESSAGE_BYTES * count / size
        self._message_size = max(int(min(in_time, grown, fits, MAX_DECISIONS)), 1)

    async def _recover(self, seat_states: Sequence[SeatState], failure: BotFailure) -> None:
        first = seat_states[0]
        may_retry = self._blame_uncertain and not first.retried and self.connection.restartable
        may_retry &= not self.connection.plays_one_match
        self._one_at_a_time = True
        self._max_live = min(self._max_live, _MAX_LIVE_AFTER_FAILURE)
        await self.restart()
        if len(seat_states) > 1:
            self.due.extend(seat_states)
        elif may_retry:
            first.retried = True
            self.due.append(first)
        else:
            self._forfeit(first, failure.kind, str(failure), None)

    def _forfeit(
        self, seat_state: SeatState, kind: FaultKind, detail: str, answer: AnswerSummary | None
    ) -> None:
        log = self.log_tail()
        if kind is FaultKind.UNAVAILABLE:  # Other teams may read the detail, but never the log.
            log += f"\n{self.outages[seat_state]}"
        seat_state.live_match.forfeit(
            Fault(seat_state.seat, kind, detail, seat_state.answered, answer, log)
        )


def _bank(seat_states: Sequence[SeatState]) -> float:
    """Only a decision that is sent alone may use its bank."""
    return seat_states[0].bank if len(seat_states) == 1 else 0.0
