import asyncio

import pytest

from bots import Bot
from bots.sdk.coroutines import run_together
from bots.simulate import play

BOARD = "higgins:max_rounds=2"


class Plain(Bot):
    def decide(self, turn):
        return turn.random_answer()


class AsyncDecide(Bot):
    async def decide(self, turn):
        await asyncio.sleep(0)
        return turn.random_answer()


class AsyncDecideMany(Bot):
    @classmethod
    async def decide_many(cls, turns):
        return [turn.random_answer() for _, turn in turns]


@pytest.mark.parametrize("bot", [AsyncDecide, AsyncDecideMany])
def test_an_async_bot_plays_a_simulated_match_like_a_plain_one(bot):
    assert play(BOARD, [bot, bot], seed=1) == play(BOARD, [Plain, Plain], seed=1)


def test_an_async_bot_can_be_simulated_where_a_loop_is_already_running():
    async def notebook():
        return play(BOARD, [AsyncDecide, Plain], seed=1)

    assert asyncio.run(notebook()) == play(BOARD, [Plain, Plain], seed=1)


def test_an_exception_is_raised_only_after_the_other_results():
    async def fail():
        raise RuntimeError("no idea")

    results = run_together({"bad": fail(), "good": asyncio.sleep(0.01, 7)})
    assert next(results) == {"good": 7}
    with pytest.raises(RuntimeError, match="no idea"):
        next(results)
