from dataclasses import replace

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from bots import Bot
from bots.learn import gymnasium_env
from engine import Scoring
from engine.catalog import find_game, game_ids
from engine.errors import BadInput

GAMES = [find_game(game) for game in game_ids(outside=False)]
EACH_SEAT_COUNT = [f"{game.id}:seats={seats}" for game in GAMES for seats in game.seats]
SCORED = replace(find_game("abcs"), id="scored", scoring=Scoring(lowest=-5))


def play(env, seed):
    """Takes the first legal action each time. Gives the seats that acted, the reward and info."""
    (_, info), seats, over = env.reset(seed=seed), set(), False
    while not over:
        assert np.array_equal(info["action_mask"], env.action_masks())
        seats.add(info["seat"])
        _, reward, over, _, info = env.step(info["action_mask"].argmax())
    return seats, reward, info


@pytest.mark.filterwarnings("error", "ignore:.*not having a spec")
@pytest.mark.parametrize("board", [*EACH_SEAT_COUNT, "dice:rerolls=5"])
def test_gymnasiums_own_check_passes(board):
    check_env(gymnasium_env(board, opponents=["random"], render_mode="ansi"))


def test_the_learner_plays_a_whole_side_and_each_side_in_some_episodes():
    env = gymnasium_env("higgins:seats=3,max_rounds=5", ["greedy"])
    assert {frozenset(play(env, seed)[0]) for seed in range(8)} == {
        frozenset([0]),
        frozenset([1, 2]),
    }
    env = gymnasium_env("higgins:seats=3,max_rounds=5", ["greedy"], seat=2)
    assert all(play(env, seed)[0] == {1, 2} for seed in range(4))


def test_the_reward_follows_the_result_against_a_built_in():
    env = gymnasium_env("abcs", ["expert"])
    endings = {(reward, info["rank"]) for _, reward, info in (play(env, s) for s in range(10))}
    assert (-1, 2) in endings
    assert endings <= {(-1, 2), (1, 1)}


def test_as_many_opponents_as_slots_each_get_one():
    seated = []

    def named(name):
        start, decide = lambda self: seated.append(name), lambda self, turn: 0
        return type(name, (Bot,), {"start": start, "decide": decide})

    env = gymnasium_env("corner:pick_dice=true", [named(name) for name in "abc"])
    for seed in range(3):
        env.reset(seed=seed)
        assert sorted(seated) == ["a", "b", "c"]
        seated.clear()


def test_a_masked_action_forfeits():
    env = gymnasium_env("higgins")
    env.reset(seed=1)
    _, reward, terminated, _, info = env.step(0)
    assert (reward, terminated, info["fault"]) == (-1, True, "illegal")
    with pytest.raises(RuntimeError, match="reset"):
        env.step(0)


def test_on_a_board_that_is_ranked_by_score_the_reward_is_the_score(install):
    install(scored="tests.bots.learn.test_single_agent:SCORED")
    env = gymnasium_env("scored", seat=1)
    _, reward, info = play(env, 1)
    assert reward == info["score"] > 1
    env.reset()
    assert env.step(env.action_space.n - 1)[1] == -5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"opponents": "expert"}, "as a list"),
        ({"opponents": []}, "as a list"),
        ({"opponents": ["exprt"]}, 'Did you mean "expert"'),
        ({"seat": 2}, "has the seats 0 to 1"),
        ({"render_mode": "rgb_array"}, "ansi, human"),
    ],
)
def test_a_wrong_argument_is_refused_with_the_fix(arguments, message):
    with pytest.raises(BadInput, match=message):
        gymnasium_env("higgins", **arguments)
