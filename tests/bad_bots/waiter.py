"""Waits `seconds` for each decision, and fails at those whose seed divides by `every`.

If `record` names a file, it adds a line to it for each message: its number of decisions.
"""

import asyncio
import time

from bots import Bot, param


class Waiter(Bot):
    @classmethod
    def decide_many(cls, turns):
        if record := param("record", ""):
            with open(record, "a") as file:
                print(len(turns), file=file)
        if param("how", "") == "shy" and len(turns) > 1:
            raise RuntimeError("too many")
        return super().decide_many(turns)

    async def decide(self, turn):
        await asyncio.sleep(param("seconds", 0.01))
        if param("every", 0) and turn.seed % param("every", 0) == 0:
            match param("how", ""):
                case "raise":
                    raise RuntimeError("out of ideas")
                case "hang":
                    await asyncio.sleep(3600)
                case "block":
                    time.sleep(3600)
                case "illegal":
                    return 10_000
        return turn.random_answer()


Waiter.run()
