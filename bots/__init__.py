"""Write a bot in Python.

The public interface is the names below, `bots.simulate`, `bots.learn` and `bots.openspiel`. Every
other module of this package is private, and may change in any release.
"""

from bots.sdk.bot import Bot, param
from bots.sdk.turn import Result, Seat, Turn

__all__ = ["Bot", "Result", "Seat", "Turn", "param"]
