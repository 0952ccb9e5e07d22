"""Blocks in the kernel at its first decision, in state D and with no CPU time."""

import os
import tempfile

from bots import Bot


class Blocker(Bot):
    def decide(self, turn):
        # The parent waits for the child to start its program, and the child for a pipe's writer.
        pipe = os.path.join(tempfile.mkdtemp(), "pipe")
        os.mkfifo(pipe)
        open_it = (os.POSIX_SPAWN_OPEN, 0, pipe, os.O_RDONLY, 0)
        os.posix_spawnp("true", ["true"], os.environ, file_actions=[open_it])
        return turn.random_answer()


Blocker.run()
