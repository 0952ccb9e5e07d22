"""Measures how many decisions a second one worker gets from a bot that mostly waits."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from arena.store.reader import read

_MANIFEST = 'name = "waiter"\nrun = ["python", "bot.py"]\nconcurrency = 64\n'
_BOT = """\
import time

from bots import Bot


class Waiter(Bot):
    @classmethod
    def decide_many(cls, turns):
        time.sleep(1)
        return [turn.random_answer() for _, turn in turns]


Waiter.run()
"""


def waiting_rate(board: str = "connect-four", matches: int = 256) -> float:
    """The bot's own decisions a second against `random`, over a whole `arena run --workers 1`.

    It waits for a second in each message, and has `concurrency = 64`.
    """
    with tempfile.TemporaryDirectory() as scratch:
        bot, results = Path(scratch, "waiter"), Path(scratch, "results")
        bot.mkdir()
        (bot / "bot.toml").write_text(_MANIFEST)
        (bot / "bot.py").write_text(_BOT)
        command = [sys.executable, "-m", "arena", "run", "--workers=1", "--move-time=5"]
        command += [f"--game={board}", f"--matches={matches}", f"--out={results}"]
        began = time.monotonic()
        done = subprocess.run(
            [*command, f"--bot={bot}", "--bot=random"], capture_output=True, text=True
        )
        seconds = time.monotonic() - began
        if done.returncode:
            raise RuntimeError(f"arena run failed:\n{done.stderr}")
        with read(results) as store:
            assert not list(store.faults())
            groups = (group for lineup in store.lineups() for group in store.groups(lineup))
            seats = (seat for group in groups for match in group for seat in match.seats)
            return sum(seat.decisions for seat in seats if seat.bot == "waiter") / seconds
