"""Plays legally, but crashes on hearing that a match is over."""

from bots import Bot


class BadEnding(Bot):
    def decide(self, turn):
        return turn.random_answer()

    def end(self, result):
        raise RuntimeError("can't say goodbye")


BadEnding.run()
