"""One bot process and its seats: what it is asked at once, and which match pays if it fails."""

import math
from collections import deque
from collections.abc import Iterable, Sequence

from copsarena.v1.referee_pb2 import RefereeMessage
from engine.faults import Fault, FaultKind
from engine.match import IllegalAnswer
from engine.referee.clock import Clock, Limits
from engine.referee.connection import Connection, Lapse
from engine.referee.line import Line
from engine.referee.table import Place

MOST_DECISIONS = 512
"""In one message. More would gain little, and push the matches out of the CPU's cache."""
_MESSAGE_BYTES = 1 << 19
"""The size to aim at, far enough under gRPC's 4 MB for a message to grow by surprise."""
_SHARE_OF_MOVE_TIME = 0.25
"""How much of its one limit a message of many decisions is expected to take."""
_SECONDS_IN_HAND = 0.05
"""How long one decision in each of its matches should take, so that they all end soon."""
_MATCHES_ON_TRIAL = 16
"""How many it holds at first and after a failure, since each that it fails may take seconds."""
_LOG_TAIL = 4000
"""Characters. Python's dump of its threads after a segfault takes 2,000 or so by itself."""


class Player:
    _doubt: bool
    """Whether a failure now might be the doing of another match."""

    def __init__(
        self, connection: Connection, limits: Limits, max_matches: int | None = None
    ) -> None:
        self.connection = connection
        self.limits = limits
        self.due: deque[Place] = deque()
        """The seats that it has yet to answer for."""
        self.seats_held = 0
        self._max_matches = max_matches or math.inf
        self._room = min(self._max_matches, _MATCHES_ON_TRIAL)
        self._line: Line | None = None
        self._meet(None)
        self.begin_batch()

    def begin_batch(self) -> None:
        """Forgets how the last batch went, which may have been on another board."""
        self._careful = not self.connection.can_forget
        """Whether it is asked one decision at a time, so that a failure has one match to blame."""
        self._pace = math.inf
        """Seconds for a decision, lately."""
        self._message_size = 1

    def has_room(self) -> bool:
        """Whether it can take a seat in one more match."""
        held = self.seats_held
        return not held or (held < self._room and held * self._pace < _SECONDS_IN_HAND)

    async def take_turn(self, rivals: Iterable[Connection] = ()) -> None:
        """Asks the decisions that are due, or as many as fit a message, and plays the answers."""
        due = self.due
        if self._careful:
            # The newest first: then it holds few matches, and a restart has little to resend.
            places = [due.pop()]
        else:
            places = [due.popleft() for _ in range(min(len(due), self._message_size))]
        try:
            answers = await self.ask(places, rivals)
        except Lapse as lapse:
            await self._recover(places, lapse)
            return
        for place, choices in zip(places, answers, strict=True):
            try:
                place.answer(choices)
            except IllegalAnswer as error:
                self._forfeit(place, FaultKind.ILLEGAL, str(error), tuple(choices[:100]))
            else:
                place.due = False
                place.table.move_on()

    async def ask(
        self, places: Sequence[Place], rivals: Iterable[Connection] = ()
    ) -> list[list[int]]:
        """Sends one message, and returns the choices for each place. It may raise Lapse."""
        connection, move_time = self.connection, self.limits.move_time
        line = await connection.open(self.limits.start_time)
        if line is not self._line:
            self._meet(line)
        self._doubt |= line.closed
        bank = places[0].bank if len(places) == 1 else 0.0
        message = self._compose(places, line.next_id)
        clock = Clock(move_time + connection.allowance, bank, connection.process, connection.now)
        size = line.send(message)
        in_time = await connection.wait(line, clock, rivals)
        elapsed = clock.elapsed()
        if in_time or len(places) == 1:
            self._charge(places, elapsed, clock.overdraft())
        if not in_time:
            allowed = f"{move_time:g} s" + f" and {bank:.2g} s of bank" * (bank > 0)
            raise Lapse(FaultKind.TIMEOUT, f"was late (allowed {allowed}, waited {elapsed:.2f} s)")
        self._doubt = False
        self._resize(len(places), elapsed, size)
        return line.answers  # type: ignore[return-value]  # A settled line has every answer.

    def leave(self, place: Place, fault: str) -> None:
        """Frees a seat whose match is over. The bot hears of it with its next message."""
        self.seats_held -= 1
        if not (fault or self._careful):
            self._room = self._max_matches
        if place in self._known:
            self._known.remove(place)
            place.add_end(self._next, place.number, place.table.outcome, fault)
            self._doubt = True
            self._unsent_bytes += self._next.ended[-1].ByteSize()
            if self._unsent_bytes > _MESSAGE_BYTES:
                self.flush()

    def flush(self) -> None:
        """Sends the ends of matches now."""
        if self._line and self._next.ended:
            self._line.send(self._take_message())

    async def restart(self) -> None:
        """Ends the process. The next decision starts another, and tells it each match anew."""
        await self.connection.reset()
        if self.connection.can_forget:
            self._meet(None)

    async def close(self) -> None:
        self.flush()
        await self.connection.close()

    def _meet(self, line: Line | None) -> None:
        """Begins with a process that knows nothing."""
        self._line = line
        self._known: set[Place] = set()
        self._games: set[str] = set()
        self._numbered = 0
        self._next = RefereeMessage()
        self._unsent_bytes = 0
        self._doubt = False

    def _take_message(self) -> RefereeMessage:
        message, self._next, self._unsent_bytes = self._next, RefereeMessage(), 0
        return message

    def _compose(self, places: Sequence[Place], first_id: int) -> RefereeMessage:
        message, known, move_time = self._take_message(), self._known, self.limits.move_time
        limit_ms = math.ceil(move_time * 1000) if move_time < math.inf else 0
        for id, place in enumerate(places, first_id):
            if place not in known:
                known.add(place)
                place.number = self._numbered = self._numbered + 1
                game = place.match.board.game.id
                place.add_start(message, place.number, with_schema=game not in self._games)
                self._games.add(game)
            place.add_decision(message, place.number, id, limit_ms, int(place.bank * 1000))
        return message

    def _charge(self, places: Sequence[Place], elapsed: float, overdraft: float) -> None:
        share = elapsed / len(places)
        for place in places:
            place.thinking += share
            if share > place.slowest:
                place.slowest = share
        if len(places) == 1:
            places[0].bank = max(places[0].bank - overdraft, 0.0)

    def _resize(self, count: int, elapsed: float, size: int) -> None:
        """Sizes the next message. It shrinks at once, and grows by steps."""
        pace = max(elapsed, 1e-6) / count
        self._pace = (pace + self._pace) / 2 if pace < self._pace < math.inf else pace
        in_time = _SHARE_OF_MOVE_TIME * self.limits.move_time / self._pace
        grown = max(4 * count, self._message_size)
        fits = _MESSAGE_BYTES * count / size
        self._message_size = max(int(min(in_time, grown, fits, MOST_DECISIONS)), 1)

    async def _recover(self, places: Sequence[Place], lapse: Lapse) -> None:
        first = places[0]
        doubt = self._doubt and not first.excused and self.connection.can_forget
        self._careful = True
        self._room = min(self._room, _MATCHES_ON_TRIAL)
        await self.restart()
        if len(places) > 1:
            self.due.extend(places)
        elif doubt:
            first.excused = True
            self.due.append(first)
        else:
            self._forfeit(first, lapse.kind, str(lapse), None)

    def _forfeit(
        self, place: Place, kind: FaultKind, detail: str, answer: tuple[int, ...] | None
    ) -> None:
        log = self.connection.log_tail()[-_LOG_TAIL:]
        place.table.forfeit(Fault(place.seat, kind, detail, place.answered, answer, log))
