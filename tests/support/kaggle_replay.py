"""Plays matches in Kaggle's own runner, in the peers' environment. It knows nothing of the arena.

It reads a JSON file of matches, each with the actions of every seat, and writes what the runner
gave each agent and the rewards.
"""

import json
import random
import sys
from pathlib import Path

from kaggle_environments import make


def scripted(actions, seen):
    def agent(observation):
        seen.append(json.loads(json.dumps(observation)))
        return actions[len(seen) - 1]

    return agent


def play(environment, seed, actions):
    env, seen = make(environment), [[] for _ in actions]
    random.seed(seed)
    last = env.run(list(map(scripted, actions, seen)))[-1]
    return {"rewards": [agent.reward for agent in last], "observations": seen}


file = Path(sys.argv[1])
file.write_text(json.dumps([play(**match) for match in json.loads(file.read_text())]))
