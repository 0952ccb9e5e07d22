"""Uses `seconds` of CPU on each decision."""

import time

from bots import Bot, param


class Thinker(Bot):
    def decide(self, turn):
        until = time.process_time() + param("seconds", 0.05)
        while time.process_time() < until:
            pass
        return turn.random_answer()


Thinker.run()
