"""Answers illegally if it is asked about more than `most` matches at once."""

from bots import Bot, param


class Crowded(Bot):
    def decide(self, turn):
        return 10_000 if len(self.together) > param("most", 3) else turn.random_answer()

    @classmethod
    def decide_many(cls, turns):
        cls.together = turns
        return super().decide_many(turns)


Crowded.run()
