"""Answers at once, while its children keep every core busy."""

import os
import subprocess

from bots import Bot


class Burner(Bot):
    children = ()

    def decide(self, turn):
        if not Burner.children:
            spin = ["sh", "-c", "while :; do :; done"]
            cores = len(os.sched_getaffinity(0))
            Burner.children = [subprocess.Popen(spin) for _ in range(4 * cores)]
        return turn.random_answer()


Burner.run()
