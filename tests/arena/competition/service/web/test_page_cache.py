import asyncio
import gc
import time
from types import SimpleNamespace

import pytest

from arena.competition.errors import Unavailable
from arena.competition.service.web import page_cache
from arena.competition.service.web.page_cache import RefreshingCache, ThrottledThread, within
from arena.competition.turns import Turns

STALE, TOO_OLD, FRESH = -1, -3600, 3600


async def values(*fresh_for, is_busy=False, keys=None):
    """Asks for a key once for each lifetime. The value is the number of the call that made it."""
    cache, got = RefreshingCache(SimpleNamespace(is_busy=is_busy), 2), []
    for number, seconds in enumerate(fresh_for):

        async def make(number=number):
            return number

        got.append(await cache.get(keys and keys[number], make, seconds))
    return got


def test_a_value_is_made_again_only_when_it_is_stale():
    assert asyncio.run(values(STALE, FRESH, FRESH)) == [0, 1, 1]


def test_a_busy_thread_leaves_a_stale_value_alone_until_it_is_too_old():
    assert asyncio.run(values(STALE, FRESH, is_busy=True)) == [0, 0]
    assert asyncio.run(values(TOO_OLD, FRESH, is_busy=True)) == [0, 1]


def test_the_value_that_was_asked_for_least_recently_is_dropped():
    assert asyncio.run(values(*[FRESH] * 6, keys="abacab")) == [0, 1, 0, 3, 0, 5]


def test_a_value_that_is_unavailable_after_its_reader_gave_up_leaves_no_traceback(caplog):
    async def test():
        cache, stopping = RefreshingCache(SimpleNamespace(is_busy=False), 1), asyncio.Event()

        async def make():
            await stopping.wait()
            raise Unavailable("The service is stopping.")

        with pytest.raises(TimeoutError):
            await within(0.01, cache.get("key", make, FRESH))
        stopping.set()
        await asyncio.wait(asyncio.all_tasks() - {asyncio.current_task()})

    asyncio.run(test())
    gc.collect()
    assert "never retrieved" not in caplog.text


def test_readers_get_the_old_value_while_one_new_value_is_being_made():
    async def test():
        cache, calls = RefreshingCache(SimpleNamespace(is_busy=False), 2), []
        slow = asyncio.get_running_loop().create_future()

        def make():
            calls.append(1)
            return slow

        await cache.get("page", lambda: asyncio.sleep(0, "old"), STALE)
        meanwhile = await asyncio.gather(*(cache.get("page", make, FRESH) for _ in range(3)))
        slow.set_result("new")
        await asyncio.sleep(0)
        return meanwhile, await cache.get("page", make, FRESH), len(calls)

    assert asyncio.run(test()) == (["old"] * 3, "new", 1)


def test_a_thread_pauses_for_what_it_and_its_child_used_beyond_its_burst(monkeypatch):
    pauses, clock, child_clock = [], iter([0, 2, 2, 2]), iter([0, 3, 3, 3])
    fake = SimpleNamespace(monotonic=time.monotonic, sleep=pauses.append)
    fake.thread_time = lambda: next(clock)
    monkeypatch.setattr(page_cache, "time", fake)
    thread = ThrottledThread(0.01, lambda: next(child_clock))
    for _ in range(2):
        asyncio.run(thread.run(list))
    assert thread.is_busy
    assert pauses == [0, pytest.approx((5 - page_cache._BURST) / 0.01, rel=0.1)]


def test_a_reader_who_leaves_holds_their_turn_and_the_next_who_leaves_costs_nothing():
    async def test():
        cache, turns, made = RefreshingCache(SimpleNamespace(is_busy=False), 9), Turns(1), []
        slow = asyncio.get_running_loop().create_future()
        for key in range(3):
            getting = cache.get(key, lambda: made.append(1) or slow, FRESH, lambda: turns.take("a"))
            reader = asyncio.create_task(getting)
            await asyncio.sleep(0.01)
            reader.cancel()
        slow.set_result("page")
        await asyncio.sleep(0.01)
        return len(made), turns.must_wait("a")

    assert asyncio.run(test()) == (1, False)


def test_a_value_that_is_too_old_is_better_than_a_long_wait(monkeypatch):
    async def test():
        cache = RefreshingCache(SimpleNamespace(is_busy=True), 2)
        await cache.get("page", lambda: asyncio.sleep(0, "old"), TOO_OLD)
        return await cache.get("page", lambda: asyncio.sleep(60, "new"), FRESH)

    monkeypatch.setattr(page_cache, "_LONG_PATIENCE", 0.01)
    assert asyncio.run(test()) == "old"
