"""Plays at random, and forfeits once it has lost two robbers, or caught none by round 20."""

from bots import Bot
from copsarena.v1.higgins_pb2 import Higgins


class SoreLoser(Bot):
    turns = 0

    def decide(self, turn):
        self.turns += 1
        caught = sum(event.result == Higgins.RESULT_CAUGHT_ROBBER for event in turn.history)
        losing = caught >= 2 if self.seat.role == "robbers" else caught == 0 and self.turns >= 20
        return 10_000 if losing else turn.random_answer()


SoreLoser.run()
