"""Real bots that try to escape the clock, or to use up what the referee needs."""

import asyncio
import time
from contextlib import asynccontextmanager
from functools import partial
from itertools import pairwise

import psutil
import pytest

from arena.config.hosting import HostingSettings
from arena.hosting.host import Host
from arena.store.versions import open_resolver
from engine.catalog import parse_board
from engine.referee import session as sessions
from engine.referee.clock import TimeControl
from engine.referee.connection import GrpcBot
from engine.referee.match_loop import MatchLoop, MatchSpec
from engine.referee.service import serve_referee
from engine.referee.session import BotSession
from tests.support.local import bad

pytestmark = pytest.mark.anyio
BOARD = parse_board("higgins:max_rounds=8")
LONG = TimeControl(move_time=60)


@pytest.fixture
def anyio_backend():
    return "asyncio"


@asynccontextmanager
async def started(bots, limits, **settings):
    """Yields a session for each bot, with its process running."""
    with open_resolver() as resolver:
        async with (
            Host(HostingSettings(**settings)) as host,
            serve_referee(host.address) as referee,
        ):
            seated = []
            for version in map(resolver.pack, bots):
                built = await host.build(version, partial(resolver.archives.path, version))
                connection = GrpcBot(referee, partial(host.launch, built, version))
                await connection.open(limits.start_time)
                seated.append(BotSession(connection, limits))
            yield seated
            for session in seated:
                await session.close()


async def play(seated):
    matches = {}
    await MatchLoop(BOARD, [MatchSpec(0, b"deal", seated)], matches.__setitem__).play()
    return matches[0]


async def test_a_bot_that_blocks_in_the_kernel_times_out_like_one_that_sleeps():
    async with started([bad("blocker")], TimeControl(move_time=0.1, time_bank=0)) as (blocker,):
        match = await play([blocker, None])
    assert [(fault.kind, fault.decision) for fault in match.faults] == [("timeout", 0)]
    assert match.seat_states[0].thinking < 20


async def test_a_bot_that_is_a_little_late_every_time_runs_out_over_the_match(monkeypatch):
    monkeypatch.setattr(sessions, "MAX_DELAY", 0.35)
    async with started([bad("sleeper")], TimeControl(move_time=0.05, time_bank=60)) as (sleeper,):
        (fault,) = (await play([sleeper, None])).faults
    assert (fault.kind, fault.decision <= 3) == ("timeout", True)
    assert "whole match" in fault.detail


@pytest.mark.parametrize("cgroups", [True, False])
async def test_a_bot_cannot_think_during_its_opponents_turns(cgroups):
    async with started([bad("ponderer"), bad("sleeper")], LONG, cgroups=cgroups) as seated:
        match = await play(seated)
        process = seated[0].connection.process
        await asyncio.sleep(0.1)
        before = process.cpu_time()
        await asyncio.sleep(0.3)
        assert process.cpu_time() - before < 0.005
        pondered = [float(seconds) for seconds in process.log_tail().split()]
    assert match.faults == []
    # The opponent sleeps for 0.2 s a turn. On a busy host the referee may pause it late in some.
    assert min(after - before for before, after in pairwise(pondered)) < 0.1


async def test_a_quick_bot_is_not_paused_between_its_turns(monkeypatch):
    async with started(["random"], LONG) as (quick,):
        pauses = []
        monkeypatch.setattr(quick.connection.process, "pause", lambda: pauses.append(1))
        match = await play([quick, None])
    assert len(pauses) < match.seat_states[0].answered / 2


async def test_silent_connections_cost_the_referee_only_a_few_descriptors():
    async with started([bad("hoarder"), "random"], LONG, sandbox=True) as seated:
        before = psutil.Process().num_fds()
        match = await play(seated)
        assert psutil.Process().num_fds() - before < 15
    assert match.faults == []


async def test_time_for_which_the_referee_was_stopped_is_charged_to_no_bot(monkeypatch):
    monkeypatch.setattr(sessions, "MAX_DELAY", 0.5)
    async with started([bad("sleeper")], TimeControl(move_time=1, time_bank=0)) as (sleeper,):
        asyncio.get_running_loop().call_later(0.05, time.sleep, 2)
        match = await play([sleeper, None])
    assert match.faults == []
    assert match.seat_states[0].slowest < 2
