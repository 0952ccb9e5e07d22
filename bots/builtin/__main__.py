"""Runs a built-in bot: python -m bots.builtin NAME."""

import gc
import sys

from bots import Bot
from bots.builtin import find
from bots.sdk.client import serve

# The garbage collector then skips all that was imported, both in play and when Python exits.
gc.freeze()
gc.set_threshold(50_000)
serve(lambda seat: find(sys.argv[1], seat.game)(), Bot.decide_many)
