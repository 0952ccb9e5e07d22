"""Sleeps for `seconds` at each decision."""

import time

from bots import Bot, param


class Sleeper(Bot):
    def decide(self, turn):
        time.sleep(param("seconds", 0.2))
        return turn.random_answer()


Sleeper.run()
