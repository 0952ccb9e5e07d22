"""The bottom of every ladder."""

from bots import Bot, Turn


class Random(Bot):
    """Takes each option with equal chance."""

    reads = ()

    def decide(self, turn: Turn) -> int | list[int]:
        # The same choice as turn.random_answer(), without decoding it.
        return turn._random_indexes()
