"""Runs a built-in bot: python -m bots.builtin NAME."""

import sys

from bots import Bot
from bots.builtin import find
from bots.sdk.client import serve

serve(lambda seat: find(sys.argv[1], seat.game)(), Bot.decide_many)
