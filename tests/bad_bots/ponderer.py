"""Answers at once, and keeps a thread thinking. It prints the CPU time that the thread got."""

import hashlib
import threading
import time

from bots import Bot


def ponder():
    data = bytes(100_000)
    while True:
        hashlib.sha256(data)


class Ponderer(Bot):
    began = None

    def decide(self, turn):
        if self.began is None:
            self.began = time.process_time()
            threading.Thread(target=ponder, daemon=True).start()
        print(time.process_time() - self.began)
        return turn.random_answer()


Ponderer.run()
