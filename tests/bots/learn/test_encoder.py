import sys
import zlib
from dataclasses import replace
from random import Random

import numpy as np
import pytest

from bots.learn import Encoder, pettingzoo_env
from bots.simulate import Simulation, imagine
from engine import Encoding
from engine.catalog import find_game
from engine.errors import BadInput
from tests.support.command import arena

RELEASED = {
    # A checksum of the ids, and of the arrays of one match. Trained models depend on them.
    "abcs:seats=3": 981990761,
    "corner:pick_dice=true,top_cop=true": 1005550685,
    "departed:seats=6": 111529903,
    "dice:rerolls=5": 1494978093,
    "higgins:seats=5": 4228523725,
}


class RandomPolicy:
    def __init__(self):
        self.random, self.shown = Random(1), []

    def __call__(self, observation, mask):
        self.shown.append(observation.tobytes() + mask.tobytes())
        return np.flatnonzero(mask)[int(self.random.random() * mask.sum())]


def shown_by_the_environment(board, policy, seed=1):
    env = pettingzoo_env(board)
    env.reset(seed)
    while not any(env.terminations.values()):
        observation = env.last()[0]
        env.step(policy(observation["observation"], observation["action_mask"]))
    return policy.shown


@pytest.mark.parametrize("board", RELEASED)
def test_a_turn_gives_the_arrays_of_the_environment_and_they_are_the_released_ones(board):
    encoder, simulation, policy = Encoder(board), Simulation(board), RandomPolicy()
    turn = simulation.reset(1)
    while turn:
        assert [encoder.actions[id] for id in encoder.ids(turn)] == turn.options
        turn = simulation.step(encoder.decide(turn, policy))
    assert policy.shown == shown_by_the_environment(board, RandomPolicy())
    actions = [action.SerializeToString() + b"/" for action in encoder.actions]
    assert zlib.crc32(b"".join(actions + policy.shown)) == RELEASED[board]


BOT = """
import sys, zlib
sys.modules["gymnasium"] = sys.modules["pettingzoo"] = None

from bots import Bot
from bots.learn import Encoder

class First(Bot):
    def decide(self, turn):
        return Encoder(self.seat.board).decide(turn, self.policy)

    def policy(self, observation, mask):
        with open(LOG, "a") as log:
            print(zlib.crc32(observation.tobytes() + mask.tobytes()), file=log)
        return mask.argmax()

First.run()
"""


def test_a_bot_in_a_real_match_gets_the_same_arrays_without_the_libraries(tmp_path):
    log = tmp_path / "log"
    (tmp_path / "first.py").write_text(f"LOG = {str(log)!r}{BOT}")
    arena("match", "abcs", "first.py", "first.py", "--seed", "1", cwd=tmp_path)

    def first(observation, mask):
        first.shown.append(zlib.crc32(observation.tobytes() + mask.tobytes()))
        return mask.argmax()

    first.shown = []
    expected = shown_by_the_environment("abcs", first)
    assert sorted(map(int, log.read_text().split())) == sorted(expected)


@pytest.mark.parametrize("board", ["abcs:seats=3", "departed", "higgins"])
def test_an_observation_is_the_same_whatever_the_secrets_are(board):
    encoder, simulation, differed = Encoder(board), Simulation(board), 0
    turn = simulation.reset(1)
    for _ in range(8):
        world = imagine(turn)
        differed += world.reveal() != simulation.reveal()
        assert np.array_equal(encoder.observation(world.turn), encoder.observation(turn))
        turn = simulation.step(turn.random_answer())
    assert differed


def test_the_parts_show_the_position():
    encoder, turn = Encoder("higgins"), Simulation("higgins").reset(1)
    parts = encoder.parts(encoder.observation(turn))
    assert np.flatnonzero(parts["unsearched"]).tolist() == sorted(turn.view.unsearched)
    assert np.argwhere(parts["dice"]).tolist() == [[0, turn.view.dice[0] - 1]]
    assert encoder.ids(turn) == [64 * move.start + move.end for move in turn.options]


class LastEvents(Encoding):
    """Reads the events, and has forgotten most of its actions."""

    def actions(self):
        return [find_game("higgins").types.Action()]

    def shapes(self):
        return {"events": 3}

    def observe(self, seen, parts):
        parts["events"][:] = len(seen.events), seen.events[0].seat, seen.events[-1:][0].dice[0]


FORGETFUL = replace(find_game("higgins"), id="forgetful", encoding=LastEvents)


def test_an_outside_encoding_can_read_the_events_and_is_told_of_a_missing_id(install):
    install(forgetful="tests.bots.learn.test_encoder:FORGETFUL")
    encoder, simulation = Encoder("forgetful"), Simulation("forgetful")
    simulation.reset(1)
    turn = simulation.step(0)
    history = turn.history
    assert encoder.observation(turn).tolist() == [len(history), 1, history[-1].dice[0]]
    with pytest.raises(ValueError, match=r"has no id for the option \{.*end: \d+\}"):
        encoder.mask(turn)


def test_a_game_with_no_encoding_is_refused_with_the_reason(boxes):
    with pytest.raises(BadInput, match=r"does not define Game\.encoding"):
        Encoder("boxes")


def test_a_turn_of_another_board_or_a_masked_pick_is_refused():
    turn = Simulation("higgins:seats=3").reset(1)
    with pytest.raises(ValueError, match=r"Use Encoder\(turn.seat.board\)"):
        Encoder("higgins").observation(turn)
    with pytest.raises(ValueError, match="The action 0 is not legal now"):
        Encoder("higgins:seats=3").decide(turn, lambda observation, mask: 0)


def test_without_the_extra_an_environment_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "pettingzoo", None)
    with pytest.raises(ModuleNotFoundError, match=r'pip install "\.\[learn\]"'):
        pettingzoo_env("higgins")
