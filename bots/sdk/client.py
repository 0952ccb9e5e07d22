"""Holds a bot's stream to the referee, and hands each message to the right match."""

import os
import sys
from collections.abc import Callable, Sequence
from queue import SimpleQueue
from typing import Any, Protocol

import grpc

from bots.sdk.turn import Result, Seat, Turn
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

    def __init__(self, make: MakeBot, decide_many: DecideMany) -> None:
        self._make = make
        self._decide_many = decide_many
        self._bots: dict[int, tuple[Player, Seat]] = {}

    def reply(self, message: RefereeMessage) -> BotMessage | None:
        """Handles a message, and returns the answers to its decisions if it has any."""
        bots = self._bots
        for start in message.started:
            # The seat gets a copy, since a part of a message keeps the whole message in memory.
            seat = Seat(start.FromString(start.SerializeToString()))
            bot = self._make(seat)
            bot.seat = seat
            bots[start.match] = bot, seat
            bot.start()
        turns = []
        for decision in message.decisions:
            bot, seat = bots[decision.match]
            turns.append((bot, Turn(seat, decision)))
        reply = None
        if turns:
            reply = BotMessage()
            add = reply.answers.answers.add
            for (_, turn), answer in zip(turns, self._decide_many(turns), strict=True):
                if type(answer) is int:  # Setting fields is faster than passing them to `add`.
                    choice = add()
                    choice.id = turn._decision.id
                    choice.choices.append(answer)
                elif type(encoded := turn._encode(answer)) is bytes:
                    add(id=turn._decision.id, action=encoded)
                else:
                    add(id=turn._decision.id, choices=encoded)
        for end in message.ended:
            bot, seat = bots.pop(end.match)
            bot.end(Result(seat, end))
        return reply


def serve(make: MakeBot, decide_many: DecideMany) -> None:
    """Plays for the referee that the environment names. An exception in a bot ends the process."""
    address, token = os.environ.get("ARENA_ADDRESS"), os.environ.get("ARENA_TOKEN")
    if not address or not token:
        sys.exit(
            "This is a bot, and ARENA_ADDRESS or ARENA_TOKEN is not set. "
            f"Let the arena start it: arena check {sys.argv[0]}"
        )
    play(Matches(make, decide_many), address, token)


def play(matches: Matches, address: str, token: str) -> None:
    """Answers the referee until it ends the stream."""
    outbox: SimpleQueue[BotMessage | None] = SimpleQueue()
    outbox.put(BotMessage(hello=Hello()))
    with grpc.insecure_channel(address, options=[("grpc.enable_http_proxy", 0)]) as channel:
        metadata = (("authorization", f"Bearer {token}"),)
        try:
            for message in RefereeStub(channel).Play(iter(outbox.get, None), metadata=metadata):
                if reply := matches.reply(message):
                    outbox.put(reply)
        except grpc.RpcError as error:
            sys.exit(f"The stream to the referee ended with {error.code().name}: {error.details()}")
        finally:
            outbox.put(None)
