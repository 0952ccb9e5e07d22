"""Plays at random, and spends its time, evaluates or resigns as its parameters say."""

import json
import time

from bots import Bot, param

SLEEP, BURN = param("sleep", 0.0), param("burn", 0.0)
RESIGN_AT, SCORE = param("resign_at", -1), param("score", "")


class Timed(Bot):
    made = 0

    def decide(self, turn):
        turn.note(json.dumps([turn.clocks, turn.increment, turn.time_limit + turn.time_bank]))
        if SCORE:
            turn.evaluate(int(SCORE), depth=3)
        time.sleep(SLEEP)
        until = time.process_time() + BURN
        while time.process_time() < until:
            pass
        self.made += 1
        return turn.resign() if self.made == RESIGN_AT else turn.random_answer()


Timed.run()
