"""Runs a built-in bot: python -m bots.builtin NAME."""

import gc
import sys

from bots import Bot
from bots.builtin import FOR_EVERY_GAME, find
from bots.sdk.client import serve

# The garbage collector then skips all that was imported, both in play and when Python exits.
gc.freeze()
gc.set_threshold(50_000)
name = sys.argv[1]
reads = find(name, game="").reads if name in FOR_EVERY_GAME else None
serve(lambda seat: find(name, seat.game)(), Bot.decide_many, reads)
