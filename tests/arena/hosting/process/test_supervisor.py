"""Nothing that a bot starts outlives it, its host, or the process that holds the host."""

import asyncio
import os
import signal
import sys
from pathlib import Path

import psutil
import pytest

from arena.config.hosting import HostingSettings
from arena.hosting.host import Host
from engine.referee.process import HostError

pytestmark = pytest.mark.anyio

SURVIVING = """
    import os, signal, sys, time
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    done, running = os.pipe()
    for leaves in (False, True):
        if os.fork() == 0:
            if leaves:
                os.setsid()
                if os.fork():
                    os._exit(0)
            nap = [sys.executable, "-S", "-c", "import time; time.sleep(120)", sys.argv[1]]
            os.execve(sys.executable, nap, {})
    os.close(running)
    os.read(done, 1)
    open(os.path.join(os.environ["HOME"], "litter"), "w").close()
    print("ready")
"""
STAYING = SURVIVING + "    time.sleep(120)\n"
HOLDER = """
import asyncio, pathlib, sys
from arena.hosting.host import Host
from arena.config.hosting import HostingSettings
from arena.packages.archive import ArchiveStore

async def main(archives, folder, mode):
    package = archives.add_folder(folder)
    async with Host(HostingSettings(sandbox="sandbox" in mode, cgroups="cgroups" in mode)) as host:
        built = await host.build(package, lambda: archives.path(package))
        both = [await host.launch(built, package, host.address, "t") for _ in range(2)]
        while not all("ready" in process.log_tail() for process in both):
            await asyncio.sleep(0.01)
        both[0].pause()
        print(host.address, flush=True)
        await asyncio.sleep(120)

asyncio.run(main(ArchiveStore(pathlib.Path(sys.argv[1])), pathlib.Path(sys.argv[2]), sys.argv[3]))
"""


def leftovers(address):
    """The scratch folder and cgroups of the host that had this address."""
    scratch = Path(address.removeprefix("unix:")).parent
    groups = [Path(top) for top, _, _ in os.walk("/sys/fs/cgroup") if scratch.name in top]
    return [path for path in (scratch, *groups) if path.exists()]


def supervisor_of(host):
    scratch = str(Path(host.address.removeprefix("unix:")).parent)
    ours = [p for p in psutil.process_iter(["cmdline"]) if scratch in (p.info["cmdline"] or [])]
    return next(process for process in ours if process.parent() not in ours)


@pytest.mark.parametrize("paused", [False, True])
async def test_kill_ends_children_that_try_to_survive(bench, mode, paused):
    host = await bench.host(mode)
    before = leftovers(host.address)
    process = await bench.ready(host, STAYING)
    assert len(bench.survivors()) >= 3
    if paused:
        process.pause()
    await process.kill()
    await process.kill()
    assert not bench.survivors()
    assert (await process.wait()).reason == "was stopped"
    assert leftovers(host.address) == before
    assert not list(before[0].rglob("litter"))


async def test_a_bots_own_exit_ends_its_children(bench, mode):
    assert await bench.output(await bench.host(mode), SURVIVING) == "ready"
    assert not bench.survivors()


async def test_leaving_the_host_leaves_nothing(bench):
    async with Host(HostingSettings(), environment=bench.environment) as host:
        (await bench.ready(host, STAYING)).pause()
        supervisor = supervisor_of(host)
    assert not bench.survivors()
    assert not leftovers(host.address)
    await bench.until(lambda: not supervisor.is_running() or supervisor.status() == "zombie")


async def test_killing_the_holder_with_its_children_and_group_leaves_nothing(bench, mode):
    await bench.host(mode)
    bench.pack({"bot.py": STAYING})
    holder = await asyncio.create_subprocess_exec(
        *(sys.executable, "-c", HOLDER, bench.archives.folder, bench.last_folder, mode),
        env=bench.environment,
        stdout=asyncio.subprocess.PIPE,
        start_new_session=True,
    )
    address = (await holder.stdout.readline()).decode().strip()
    assert len(bench.survivors()) >= 6
    assert leftovers(address)
    for child in psutil.Process(holder.pid).children():
        child.kill()
    os.killpg(holder.pid, signal.SIGKILL)
    await holder.wait()
    await bench.until(lambda: not bench.survivors() and not leftovers(address))


async def test_a_bot_that_kills_its_reaper_does_not_escape(bench):
    host = await bench.host()
    bystander = await bench.ready(host, bench.pack(run=["sh", "-c", "echo ready; sleep 120"]))
    source = SURVIVING + "    os.kill(os.getppid(), 9); time.sleep(120)\n"
    assert "parent process was killed" in (await (await bench.launch(host, source)).wait()).reason
    await bench.until(lambda: not bench.survivors())
    assert not bystander.ended.done()


async def test_a_dead_supervisor_is_our_failure_and_is_replaced(bench):
    host = await bench.host()
    await bench.output(host, "")
    host.check_health()
    supervisor = supervisor_of(host)
    supervisor.kill()
    await bench.until(lambda: not supervisor.is_running() or supervisor.status() == "zombie")
    with pytest.raises(HostError, match="supervises"):
        host.check_health()
    assert await bench.output(host, "print('again')") == "again"


async def test_a_launch_that_is_cancelled_leaves_nothing(bench, mode):
    host, package = await bench.host(mode), bench.pack({"bot.py": STAYING})
    built, before = await bench.build(host, package), leftovers(host.address)
    await bench.output(host, "")
    for delay in (0, 0.001, 0.004, 0.01):
        launch = asyncio.create_task(host.launch(built, package, host.address, "t"))
        await asyncio.sleep(delay)
        launch.cancel()
        (process,) = await asyncio.gather(launch, return_exceptions=True)
        if not launch.cancelled():
            await process.kill()
    assert not bench.survivors()
    assert leftovers(host.address) == before


async def test_a_host_cleans_up_after_one_that_lost_power_but_not_one_that_lives(bench):
    living = leftovers((await bench.host()).address)[0]
    dead = living.with_name(f"arena-host-{bench.mark}")
    dead.mkdir()
    (dead / "lock").touch()
    for folder in (living, dead):
        os.utime(folder, (0, 0))
    await bench.host()
    assert living.exists()
    assert not dead.exists()
