import copy
import pickle
from random import Random

import numpy as np
import pytest
from pettingzoo.test import api_test, seed_test

from bots.learn import pettingzoo_env
from bots.simulate import Simulation
from engine.catalog import find_game, game_ids
from engine.conformance.metadata import boards

GAMES = [find_game(game) for game in game_ids(outside=False)]
EACH_SEAT_COUNT = [f"{game.id}:seats={seats}" for game in GAMES for seats in game.seats]
WITH_OPTIONS = [boards(game)[-1].name for game in GAMES if game.options]


def step_randomly(env, random):
    observation, *_ = env.last()
    env.step(random.choice(np.flatnonzero(observation["action_mask"])))


def finished(board, seed):
    env, random = pettingzoo_env(board), Random(seed)
    env.reset(seed)
    while not any(env.terminations.values()):
        step_randomly(env, random)
    return env


@pytest.mark.filterwarnings("error", "ignore:Observation numpy array is all zeros")
@pytest.mark.parametrize("board", [*EACH_SEAT_COUNT, *WITH_OPTIONS, "connect-four"])
def test_pettingzoos_own_tests_pass(board):
    api_test(pettingzoo_env(board), num_cycles=15)
    seed_test(lambda: pettingzoo_env(board), num_cycles=4)


def test_a_seed_fixes_its_deal_and_the_deals_that_follow():
    def openings():
        env = pettingzoo_env("departed", render_mode="ansi")
        return [env.reset(seed) or env.render() for seed in (np.int64(7), None, None)]

    simulation = Simulation("departed")
    setup = simulation.reset(7).seat.setup
    assert openings()[0] == find_game("departed").narrator.view(setup, simulation.reveal())
    assert openings() == openings()
    assert len(set(openings())) == 3


def test_the_winner_gets_one_and_the_losers_share_the_loss():
    env, rewards = finished("corner:pick_dice=true", seed=1), {}
    for _ in env.agent_iter():
        observation, reward, terminated, truncated, info = env.last()
        assert (terminated, truncated, observation["action_mask"].any()) == (True, False, False)
        rewards.setdefault(info["rank"], []).append(reward)
        env.step(None)
    assert rewards == {1: [1], 2: [pytest.approx(-1 / 3)] * 3}
    with pytest.raises(RuntimeError, match="reset"):
        env.step(None)


def test_a_draw_is_worth_nothing():
    assert finished("higgins:max_rounds=2,no_draws=false", seed=1).rewards == {
        "seat_0": 0,
        "seat_1": 0,
    }


def test_a_plan_is_picked_one_figure_at_a_time_and_in_secret():
    env = pettingzoo_env("abcs")
    env.reset(1)
    before, bank = env.observe("seat_1"), 5
    for _ in range(3):
        assert env.observe("seat_0")["action_mask"][bank]
        env.step(bank)
    cops = env.observe("seat_0")
    assert not cops["action_mask"][bank]
    assert env.encoder.parts(cops["observation"])["picked"][bank] == 1
    assert not before["action_mask"].any()
    assert np.array_equal(env.observe("seat_1")["observation"], before["observation"])
    for row in range(3):
        env.step(row)
    assert env.agent_selection == "seat_1"
    robbers = env.encoder.parts(env.observe("seat_1")["observation"])
    assert not robbers["plans"].any()
    assert not robbers["picked"].any()


@pytest.mark.parametrize("action", [0, -1, 10**6])
def test_a_masked_action_is_refused_and_changes_nothing(action):
    env = pettingzoo_env("higgins")
    env.reset(1)
    before = env.last()[0]
    with pytest.raises(ValueError, match="The mask allows"):
        env.step(action)
    np.testing.assert_equal(env.last()[0], before)


def test_a_match_with_no_decision_is_one_step():
    env = pettingzoo_env("dice")
    env.reset(1)
    assert env.last()[0]["action_mask"].tolist() == [1, 0]
    env.step(0)
    assert sorted(env.rewards.values()) == [-1, -1, 1, 1]


@pytest.mark.parametrize("copy_of", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_an_environment_can_be_copied_in_the_middle_of_a_plan(copy_of):
    env = pettingzoo_env("abcs")
    env.reset(1)
    env.step(3)
    twin = copy_of(env)
    for each in (env, twin):
        random = Random(1)
        for _ in range(30):
            step_randomly(each, random)
    np.testing.assert_equal(twin.last(), env.last())
