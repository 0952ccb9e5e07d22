"""Opens 300 silent connections to the referee at its first decision, and keeps them."""

import os
import socket

from bots import Bot

connections = []


class Hoarder(Bot):
    def decide(self, turn):
        while len(connections) < 300:
            connections.append(socket.socket(socket.AF_UNIX))
            connections[-1].connect(os.environ["ARENA_ADDRESS"].removeprefix("unix:"))
        return turn.random_answer()


Hoarder.run()
