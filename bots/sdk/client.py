"""Holds a bot's stream to the referee, and hands each message to the right match."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from queue import SimpleQueue
from types import CoroutineType, ModuleType
from typing import Any, Protocol

import grpc

from bots.sdk.reads import EVERYTHING, Reads
from bots.sdk.turn import Result, Seat, Turn
from copsarena.v1 import referee_pb2
from copsarena.v1.referee_pb2 import BotMessage, Hello, RefereeMessage
from copsarena.v1.referee_pb2_grpc import RefereeStub


class Player(Protocol):
    """The part of a Bot that this module uses."""

    seat: Seat

    def start(self) -> None: ...

    def end(self, result: Result) -> None: ...


MakeBot = Callable[[Seat], Player]
DecideMany = Callable[[Sequence[tuple[Any, Turn]]], Sequence[Any]]


class Matches:
    """The bots of the unfinished matches of this process."""

    def __init__(self, make: MakeBot, decide_many: DecideMany, reads: Reads = EVERYTHING) -> None:
        self.reads = reads
        self._make = make
        self._decide_many = decide_many
        self._bots: dict[int, tuple[Player, Seat]] = {}

    def replies(self, message: RefereeMessage) -> Iterator[BotMessage]:
        """Handles a message, and yields the answers to its decisions as they become ready."""
        bots = self._bots
        for start in message.started:
            # The seat gets a copy, since a part of a message keeps the whole message in memory.
            seat = Seat(start.FromString(start.SerializeToString()), self.reads)
            bot = self._make(seat)
            bot.seat = seat
            bots[start.match] = bot, seat
            bot.start()
        turns = []
        for decision in message.decisions:
            bot, seat = bots[decision.match]
            turns.append((bot, Turn(seat, decision)))
        if turns:
            yield from self._decide(turns)
        for end in message.ended:
            bot, seat = bots.pop(end.match)
            bot.end(Result(seat, end))

    def _decide(self, turns: Sequence[tuple[Player, Turn]]) -> Iterator[BotMessage]:
        returned: Any = self._decide_many(turns)
        answers = list(
            _coroutines().resolve(returned) if type(returned) is CoroutineType else returned
        )
        pairs = zip((turn for _, turn in turns), answers, strict=True)
        if CoroutineType not in map(type, answers):
            yield _encode(pairs)
            return
        waiting = {turn: _as_coroutine(answer) for turn, answer in pairs}
        for ready in _coroutines().run_together(waiting):
            yield _encode(ready.items())


def _coroutines() -> ModuleType:
    """Imports asyncio only for a bot that needs it, because that makes a start much slower."""
    from bots.sdk import coroutines

    return coroutines


async def _as_coroutine(answer: Any) -> Any:
    return await answer if type(answer) is CoroutineType else answer


def _encode(answers: Iterable[tuple[Turn, Any]]) -> BotMessage:
    reply = BotMessage()
    add = reply.answers.answers.add
    if Turn._any_extras:
        answers = list(answers)
    for turn, answer in answers:
        if type(answer) is int:  # Setting fields is faster than passing them to `add`.
            choice = add()
            choice.id = turn._decision.id
            choice.choices.append(answer)
        elif type(encoded := turn._encode(answer)) is bytes:
            add(id=turn._decision.id, action=encoded)
        else:
            add(id=turn._decision.id, choices=encoded)
    if Turn._any_extras:
        for (turn, _), sent in zip(answers, reply.answers.answers, strict=False):
            if hasattr(turn, "_extras"):
                sent.MergeFrom(turn._extras)
    return reply


def serve(make: MakeBot, decide_many: DecideMany, reads: Sequence[str] | None) -> None:
    """Plays for the referee that the environment names. An exception in a bot ends the process."""
    address, token = os.environ.get("ARENA_ADDRESS"), os.environ.get("ARENA_TOKEN")
    if not address or not token:
        sys.exit(
            "This is a bot, and ARENA_ADDRESS or ARENA_TOKEN is not set. "
            f"Let the arena start it: arena check {sys.argv[0]}"
        )
    play(Matches(make, decide_many, Reads(reads)), address, token)


def play(matches: Matches, address: str, token: str) -> None:
    """Answers the referee until it ends the stream."""
    outbox: SimpleQueue[BotMessage | None] = SimpleQueue()
    reads = referee_pb2.Reads(parts=sorted(matches.reads.parts))
    outbox.put(BotMessage(hello=Hello(reads=reads)))
    with grpc.insecure_channel(address, options=[("grpc.enable_http_proxy", 0)]) as channel:
        metadata = (("authorization", f"Bearer {token}"),)
        try:
            for message in RefereeStub(channel).Play(iter(outbox.get, None), metadata=metadata):
                for reply in matches.replies(message):
                    outbox.put(reply)
        except grpc.RpcError as error:
            sys.exit(f"The stream to the referee ended with {error.code().name}: {error.details()}")
        finally:
            outbox.put(None)
