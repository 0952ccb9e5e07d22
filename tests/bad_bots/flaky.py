"""Plays at random, but fails in some way at each decision whose seed divides by `every`."""

import os
import signal
import time

from bots import Bot, param


class Flaky(Bot):
    def decide(self, turn):
        if turn.seed % param("every", 100):
            return turn.random_answer()
        print(f"failing at seed {turn.seed}")
        match param("how", "raise"):
            case "raise":
                raise RuntimeError("out of ideas")
            case "exit":
                os._exit(3)
            case "segfault":
                os.kill(os.getpid(), signal.SIGSEGV)
            case "sleep":
                time.sleep(3600)
            case "spin":
                while True:
                    pass
            case "late":
                time.sleep(0.8)
            case "illegal":
                return 10_000
            case "hog":
                hoard = []
                while True:
                    hoard.append(b"x" * 10_000_000)
                    time.sleep(0.01)
        return turn.random_answer()


Flaky.run()
