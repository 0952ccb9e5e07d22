"""Sleeps for `seconds` before it connects, and then plays at random."""

import time

from bots import Bot, param


class SlowStart(Bot):
    @classmethod
    def load(cls):
        print("loading the model")
        time.sleep(param("seconds", 3.0))

    def decide(self, turn):
        return turn.random_answer()


SlowStart.run()
