"""Answers each decision with bytes that follow from its seed, some legal and some not."""

import os
from queue import SimpleQueue
from random import Random

import grpc

from bots import param
from copsarena.v1.referee_pb2 import Answer, Answers, BotMessage, Hello
from copsarena.v1.referee_pb2_grpc import RefereeStub

BID_2 = b"\x08\x02"
PADDED = BID_2 + b"\x12\xfb\x7f" + bytes(16_379)
"""A legal bid of exactly the size limit."""


def answer(decision):
    if param("padded", False):
        return Answer(id=decision.id, action=PADDED)
    random = Random(decision.seed)
    if random.random() < 0.02:
        return Answer(id=decision.id, action=bytes(2 << 20))
    risky = [random.randbytes(random.randrange(8)), b"\x08\xff\x7f", PADDED + BID_2]
    return Answer(id=decision.id, action=random.choice([BID_2, b"", PADDED] * 5 + risky))


outbox = SimpleQueue()
outbox.put(BotMessage(hello=Hello()))
referee = RefereeStub(grpc.insecure_channel(os.environ["ARENA_ADDRESS"]))
metadata = [("authorization", f"Bearer {os.environ['ARENA_TOKEN']}")]
try:
    for message in referee.Play(iter(outbox.get, None), metadata=metadata):
        outbox.put(BotMessage(answers=Answers(answers=map(answer, message.decisions))))
finally:
    outbox.put(None)
