"""Breaks the protocol at its first decision, and writes the status that it gets to `status`."""

import os
import queue
from pathlib import Path

import grpc

from bots import param
from copsarena.v1.referee_pb2 import Answer, Answers, BotMessage, Hello, RefereeMessage

how = param("how", "")
HELLO = BotMessage(hello=Hello()).SerializeToString()


def answers(*ids, choices=(0,)):
    given = [Answer(id=id, choices=choices) for id in ids]
    return BotMessage(answers=Answers(answers=given)).SerializeToString()


outbox = queue.SimpleQueue()
misspelt = BotMessage(hello=Hello(reads={"parts": ["veiw"]})).SerializeToString()
outbox.put({"no-hello": answers(1), "unknown-part": misspelt}.get(how, HELLO))
token = "guess" if how == "wrong-token" else os.environ["ARENA_TOKEN"]
play = grpc.insecure_channel(os.environ["ARENA_ADDRESS"]).stream_stream(
    "/copsarena.v1.Referee/Play"
)
try:
    for data in play(iter(outbox.get, None), metadata=[("authorization", f"Bearer {token}")]):
        for decision in RefereeMessage.FromString(data).decisions:
            replies = {
                "unknown-id": [answers(decision.id + 1000)],
                "repeated-id": [answers(decision.id, decision.id)],
                "second-hello": [HELLO],
                "oversized": [answers(decision.id, choices=[0] * 2_000_000)],
                "flood": [answers()] * 10_000,
                "garbage": [b"\xff\xff\xff"],
                "hang-up": [None],
            }
            for reply in replies[how]:
                outbox.put(reply)
except grpc.RpcError as error:
    Path(param("status", "")).write_text(f"{error.code().name}: {error.details()}")
if how == "hang-up":
    outbox.get()
os._exit(1)
