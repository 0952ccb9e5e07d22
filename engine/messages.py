"""Builds the messages that a bot is sent. A seat learns about its match in no other way."""

from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import Any

from google.protobuf.descriptor_pb2 import FileDescriptorSet

from copsarena.v1.referee_pb2 import RefereeMessage
from engine.game import Game
from engine.limits import MAX_OPTIONS, MAX_PART_BYTES, check_option_count, check_view
from engine.match import Answer, Match
from engine.reads import EVERYTHING, Reads
from engine.state import Outcome, seen_by


class SeatMessages:
    """Remembers what one seat has been sent, and adds the next part to a message."""

    __slots__ = ("_seed", "_seeds", "answered", "events_sent", "match", "reads", "seat")

    def __init__(self, match: Match, seat: int) -> None:
        self.match = match
        self.seat = seat
        self.answered = 0
        """How many decisions the seat has made."""
        self.events_sent = 0
        self.reads = EVERYTHING
        self._seeds = match.seeds(seat)
        self._seed: int | None = None

    def clone(self, match: Match) -> "SeatMessages":
        """The same record of what was sent, for a clone of the match."""
        twin = SeatMessages(match, self.seat)
        twin.answered, twin.events_sent = self.answered, self.events_sent
        twin.reads = self.reads
        twin._seed, drawn = self._seed, self.answered + (self._seed is not None)
        twin._seeds = islice(twin._seeds, drawn, None)
        return twin

    def add_start(
        self, message: RefereeMessage, number: int, *, with_schema: bool, reads: Reads = EVERYTHING
    ) -> None:
        """Introduces the match as `number`. The next decision then holds all the events so far."""
        board, state = self.match.board, self.match.state
        self.events_sent = 0
        self.reads = reads.in_game(board.game)
        message.started.add(
            match=number,
            game=board.game.id,
            board=board.name,
            board_today="" if board.spec == board.name else board.spec,
            seat=self.seat,
            seats=board.seats,
            role=state.role(self.seat),
            setup=state.setup(self.seat).SerializeToString(),
            types=board.game.types.DESCRIPTOR.full_name,
            schema=_schema(board.game) if with_schema else b"",
        )

    def add_decision(
        self, message: RefereeMessage, number: int, id: int, limit_ms: int = 0, bank_ms: int = 0
    ) -> None:
        """Adds the seat's current question. If it is asked again, it has the same seed."""
        match, seat, state = self.match, self.seat, self.match.state
        question, reads = match.waiting[seat], self.reads
        if self._seed is None:
            self._seed = next(self._seeds)
        if reads.view is None:
            view = state._encoded_view(seat)
        else:
            view = state._partial_view(seat, reads.view) if reads.view else b""
        count = len(question.options)
        if len(view) > MAX_PART_BYTES or count > MAX_OPTIONS:
            check_view(seat, view)
            check_option_count(seat, count)
        if reads.options is None:
            options = list(map(match.encode, question.options))
        elif reads.options:
            options = list(map(match.encode, state._partial_options(question, reads.options)))
        else:
            options = [b""] * count
        decision = message.decisions.add(
            id=id,
            match=number,
            view=view,
            events=seen_by(seat, state.log[self.events_sent :]) if reads.events else None,
            options=options,
            picks=question.picks,
            time_limit_ms=limit_ms,
            time_bank_ms=bank_ms,
            seed=self._seed,
        )
        if question.limits:
            decision.limits.extend(question.limits)
        if question.open:
            decision.open = True
        self.events_sent = len(state.log)

    def answer(self, answer: Answer) -> None:
        """Plays the seat's answer, or raises IllegalAnswer and changes nothing."""
        self.match.answer(self.seat, answer)
        self.mark_answered()

    def mark_answered(self) -> None:
        """Notes that the seat's decision has been made."""
        self._seed = None
        self.answered += 1

    def add_end(
        self, message: RefereeMessage, number: int, outcome: Outcome, fault: str = ""
    ) -> None:
        message.ended.add(
            match=number,
            events=self.match.events(self.seat, self.events_sent) if self.reads.events else None,
            rank=outcome.ranks[self.seat],
            ranks=outcome.ranks,
            side=outcome.sides[self.seat],
            fault=fault,
            scores=outcome.scores,
        )


@cache
def _schema(game: Game) -> bytes:
    files = FileDescriptorSet()
    for file in dict.fromkeys(_with_imports(game.types.DESCRIPTOR.file)):
        files.file.add().ParseFromString(file.serialized_pb)
    return files.SerializeToString()


def _with_imports(file: Any) -> Iterator[Any]:
    for dependency in file.dependencies:
        yield from _with_imports(dependency)
    yield file
