"""A bot that counts, and that is unavailable for as long as a test says."""

from collections import defaultdict

from tests.support.command import arena, exported

BOARD = "higgins:max_rounds=2"
BOT = """\
import os
from bots import Bot, param

class Counting(Bot):
    def decide(self, turn):
        turn.count("secret moves")
        turn.count("cost", param("price", 0.25))
        if turn.seed % 100 < int(os.environ.get("DOWN", 0)):
            return turn.unavailable("The provider is down.")
        return turn.random_answer()

Counting.run()
"""


def play(folder, *flags, down=0, command="run", status=0):
    """Plays against `random`, with an outage in `down` percent of the decisions."""
    (bot := folder / "counting.py").write_text(BOT)
    who = ["--game", BOARD, "--bot", bot, "--bot", "random"]
    who = who if command == "run" else [BOARD, bot, "random"]
    flags = [*flags, "--workers", 1, "--seed", 1, "--env", "counting.DOWN"]
    return arena(command, *who, *flags, cwd=folder, env={"DOWN": f"{down:06}"}, status=status)


def costs_of_groups(results):
    costs = defaultdict(float)
    for row in exported(results):
        costs[row["group"]] += float(row["counter:cost"] or 0)
    return list(costs.values())
