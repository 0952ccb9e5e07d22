"""Plays main.py, a Kaggle submission, as it is."""

import json
import random
from pathlib import Path

from bots import Bot

CODE = compile(Path("main.py").read_bytes(), "main.py", "exec")


class Struct(dict):
    """As on Kaggle, a field can be read as `observation.board` or as `observation["board"]`."""

    def __init__(self, fields):
        super().__init__(fields)
        self.__dict__ = self


def load_agent():
    """As on Kaggle, each match has new globals, and the agent is the last function in the file."""
    names = {"__name__": "main"}
    exec(CODE, names)
    return [value for value in names.values() if callable(value)][-1]


class Host(Bot):
    @classmethod
    def load(cls):
        load_agent()  # Its imports may be slow, and this is not on the clock.

    def start(self):
        self.agent, self.configuration = load_agent(), None

    def decide(self, turn):
        self.configuration = self.configuration or turn.history[0].line
        lines = turn.view.lines[-1], self.configuration
        arguments = [json.loads(line, object_hook=Struct) for line in lines]
        wanted = self.agent.__code__.co_argcount if hasattr(self.agent, "__code__") else 2
        random.seed(turn.seed)
        action = self.agent(*arguments[:wanted])
        return turn.Action(text=json.dumps(action, default=lambda array: array.tolist()))


if __name__ == "__main__":
    Host.run()
