"""Starts children that ignore SIGTERM and leave its session, and notes their ids in `pids`."""

import subprocess
import time

from bots import Bot, param

STUBBORN = "trap '' TERM HUP INT; sleep 1000 & echo $! >> \"$0\""


class Spawner(Bot):
    @classmethod
    def load(cls):
        subprocess.run(["sh", "-c", STUBBORN, param("pids", "")], start_new_session=True)

    def decide(self, turn):
        time.sleep(param("sleep", 0.0))
        return turn.random_answer()


Spawner.run()
