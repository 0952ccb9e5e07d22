"""Plays at random, and writes all that it is given to a file of its own in `folder`."""

import json
import os
import sys
import uuid
from pathlib import Path

from bots import Bot, param
from bots.sdk.client import Matches, play

path = Path(param("folder", "")) / uuid.uuid4().hex
path.with_suffix(".json").write_text(json.dumps({"argv": sys.argv, "environ": dict(os.environ)}))


class Recorder(Bot):
    def decide(self, turn):
        return turn.random_answer()


class Recording(Matches):
    def replies(self, message):
        with path.with_suffix(".hex").open("a") as file:
            print(message.SerializeToString().hex(), file=file)
        return super().replies(message)


matches = Recording(lambda seat: Recorder(), Bot.decide_many)
play(matches, os.environ["ARENA_ADDRESS"], os.environ["ARENA_TOKEN"])
