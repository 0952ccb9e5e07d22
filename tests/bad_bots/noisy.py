"""Writes 50 MB of invalid UTF-8 with no newline to each stream, and then crashes."""

import os
import sys

from bots import Bot


class Noisy(Bot):
    def decide(self, turn):
        for stream in (sys.stdout.buffer, sys.stderr.buffer):
            for _ in range(50):
                stream.write(b"\xff\xfe" * 500_000)
            stream.flush()
        os.write(2, b"\x1b[2Jlast words")
        os._exit(1)


Noisy.run()
