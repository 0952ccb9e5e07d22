import asyncio
import threading

from arena.competition.turns import CrowdedOut, Place, Turns


def served(slots, *requests):
    """The first request holds its slot while the others arrive. Returns all in the order served."""

    async def test():
        turns, order, released = Turns(slots), [], asyncio.Event()

        async def ask(name, *how):
            try:
                async with turns.take(name[0], Place(*how)):
                    order.append(name)
                    await released.wait()
            except CrowdedOut:
                order.append(f"not {name}")

        tasks = []
        for request in requests:
            tasks.append(asyncio.create_task(ask(*request)))
            for _ in range(3):
                await asyncio.sleep(0)
        released.set()
        await asyncio.gather(*tasks)
        return order

    return asyncio.run(test())


def test_a_team_that_asks_often_delays_another_by_one_turn():
    assert served(1, ["a1"], ["a2"], ["a3"], ["b1"]) == ["a1", "b1", "a2", "a3"]


def test_a_team_holds_one_slot_however_many_are_free():
    assert served(4, ["a1"], ["a2"], ["b1"]) == ["a1", "b1", "a2"]


def test_a_teams_own_requests_go_by_line_and_number():
    requests = ["a1"], ["a2"], ["a3", (2,), 0], ["a4", (1,), 0], ["a5", (1,), -1]
    assert served(1, *requests) == ["a1", "a5", "a4", "a3", "a2"]


def test_a_full_line_loses_its_last_and_never_the_one_in_progress_or_another_lines():
    requests = ["a1", (1,), -1, 2], ["a2", (1,), -2, 2], ["a3", (2,), -3, 2], ["a4", (1,), -4, 2]
    assert served(1, *requests) == ["a1", "not a2", "a4", "a3"]


def test_a_request_that_is_cancelled_at_any_moment_frees_its_slot():
    async def test(steps):
        turns = Turns(1)

        async def ask():
            async with turns.take("a"):
                await asyncio.sleep(60)

        task = asyncio.create_task(ask())
        for _ in range(steps):
            await asyncio.sleep(0)
        task.cancel()
        await asyncio.wait([task])
        await asyncio.sleep(0)
        return turns.must_wait("b")

    assert not any(asyncio.run(test(steps)) for steps in range(5))


def test_a_team_that_abandons_its_requests_never_has_two_threads():
    async def test():
        turns, threads, released = Turns(2), [], threading.Event()

        def work():
            threads.append(threading.get_ident())
            released.wait(10)

        tasks = []
        for _ in range(3):
            tasks.append(asyncio.create_task(turns.run("a", work)))
            await asyncio.sleep(0.02)
            tasks[-1].cancel()
        released.set()
        await asyncio.wait(tasks)
        return len(threads), turns.must_wait("a")

    assert asyncio.run(test()) == (1, False)
