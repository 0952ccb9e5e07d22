import asyncio

import pytest

from arena.competition.loop_clock import EventLoopClock


def test_time_counts_while_the_loop_turns_and_not_while_it_is_stalled():
    async def readings():
        wall = [100.0]
        clock = EventLoopClock(lambda: wall[0])
        for passed in (0.2, 0.2, 60.0, 0.2):
            wall[0] += passed
            yield clock.now()
            await asyncio.sleep(0.1)

    async def read_all():
        return [reading async for reading in readings()]

    assert asyncio.run(read_all()) == pytest.approx([0.2, 0.4, 0.65, 0.85])
