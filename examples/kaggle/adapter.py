"""Hosts an environment of kaggle-environments, unchanged, as a game that is a program."""

import functools
import json
import random
import sys

import jsonschema

arena, sys.stdout = sys.stdout, sys.stderr  # What Kaggle's code prints must not reach the arena.
from kaggle_environments import make  # noqa: E402

make = functools.cache(make)
# Kaggle checks each action against its schema, and that schema against JSON Schema's own rules.
# The second check never changes, and takes most of the time, so this leaves it out.
jsonschema.validate = lambda data, schema: jsonschema.Draft202012Validator(schema).validate(data)


def options(env, observation):
    """Answers for `random`. A specification does not say which actions are legal at the moment."""
    if env.name == "connectx":
        return [c for c in range(env.configuration.columns) if not observation["board"][c]]
    return env.specification.action.get("enum") or [env.specification.action.get("default")]


def read_action():
    text = sys.stdin.readline().removesuffix("\n").split(" ", 2)[2]
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def play(env, seats, seed):
    random.seed(seed)
    env.info, env.logs = {"seed": seed}, []
    env.reset(seats)
    lines = [f"send {seat} {json.dumps(env.configuration)}" for seat in range(seats)]
    while True:
        lines += [f"show {row}" for row in (env.render(mode="ansi") or "").splitlines()]
        for seat, agent in enumerate(env.state):
            if agent.status == "INVALID":
                lines.append(f"illegal {seat} Kaggle's environment calls this action invalid")
        if env.done:
            break
        active = [seat for seat, agent in enumerate(env.state) if agent.status == "ACTIVE"]
        for seat in active:
            # This is what Kaggle's own runner gives an agent: shared fields in, hidden ones out.
            observation = env._Environment__get_shared_state(seat).observation
            lines.append(f"send {seat} {json.dumps(observation)}")
            lines += [f"option {seat} {json.dumps(one)}" for one in options(env, observation)]
        arena.write("\n".join([*lines, f"ask {' '.join(map(str, active))}\n"]))
        arena.flush()
        env.step([read_action() if seat in active else None for seat in range(seats)])
        lines = []
    # An agent whose action was invalid has no reward. It ranks last anyway, since it forfeits.
    lines += [f"score {seat} {agent.reward or 0}" for seat, agent in enumerate(env.state)]
    arena.write("\n".join([*lines, "end\n"]))
    arena.flush()


while line := sys.stdin.readline():
    match line.split():
        case ["set", "environment", name]:
            environment = make(name)
        case ["start", seats, seed, _]:
            play(environment, int(seats), int(seed))
