"""How a bot's process ends, is measured, is paused and is held to its limits."""

import asyncio
import os
import signal

import pytest

from arena.hosting.process.log import MAX_LOG_BYTES
from engine.referee.process import Exit

pytestmark = pytest.mark.anyio
MIB = 1 << 20

BUSY_IN_HIDING = """
    import os, time
    if os.fork() == 0:
        os.setsid()
        if os.fork() == 0:
            print("ready")
            while True:
                pass
        os._exit(0)
    time.sleep(120)
"""


@pytest.mark.parametrize("mode", ["watch", "sandbox-watch"])
async def test_an_exit_says_how_the_bot_ended(bench, mode):
    host = await bench.host(mode)
    for script, reason in [
        ("echo last words >&2; exit 3", "exited with status 3"),
        ("echo last words; kill -SEGV $$", "was killed by SIGSEGV (Segmentation fault)"),
    ]:
        process = await bench.launch(host, bench.pack(run=["sh", "-c", script]))
        assert await process.wait() == Exit(reason)
        assert process.log_tail() == "last words\n"
        await process.kill()
        assert await process.wait() == Exit(reason)


@pytest.mark.parametrize(
    ("program", "why"),
    [
        ("no-such-program", "not installed"),
        ("./missing", "No such file"),
        ("./data", "Permission denied"),
        ("data", 'write "./data"'),
    ],
)
async def test_a_program_that_cannot_be_executed_is_the_bots_failure(bench, program, why):
    process = await bench.launch(await bench.host(), bench.pack({"data": ""}, run=[program]))
    reason = (await process.wait()).reason
    assert reason.startswith(f'could not start "{program}"')
    assert why in reason


async def test_a_log_keeps_only_its_end_and_is_harmless_to_print(bench):
    source = r"""
        import os
        for _ in range(50):
            os.write(1, b"\xff" * 500_000), os.write(2, b"x" * 500_000)
        os.write(2, b"\xff\x1b]0;title\x07 the end")
    """
    log = await bench.output(await bench.host(), source)
    assert log.endswith("x��]0;title� the end")
    assert log.startswith("[49,967,")
    assert len(log) < MAX_LOG_BYTES + 100


async def test_echo_copies_each_line_after_the_bots_name(bench, capsys):
    await bench.output(await bench.host(echo=True), r"print('one\ntwo', end='')")
    assert capsys.readouterr().err == "[alice] one\n[alice] two\n"


async def test_a_hidden_child_is_timed_and_paused(bench, mode):
    process = await bench.ready(await bench.host(mode), BUSY_IN_HIDING)
    start = process.cpu_time(thorough=True)
    assert process.is_runnable()
    await bench.until(lambda: process.cpu_time() > start + 0.05)
    process.pause()
    await bench.until(lambda: not process.is_due)
    await asyncio.sleep(0.15)  # A process needs a moment on the CPU to notice that it must stop.
    paused_at = process.cpu_time(thorough=True)
    await asyncio.sleep(0.15)
    assert process.cpu_time(thorough=True) == pytest.approx(paused_at, abs=0.005)
    assert not process.is_runnable()
    process.resume()
    await bench.until(lambda: process.cpu_time() > paused_at + 0.05)
    await process.kill()
    assert process.cpu_time() > paused_at + 0.05


async def test_a_watched_bot_that_wakes_from_a_pause_is_paused_again(bench):
    process = await bench.ready(await bench.host(), BUSY_IN_HIDING)
    process.pause()
    await bench.until(lambda: not process.is_due)
    paused_at = process.cpu_time()
    for child in bench.survivors():
        child.send_signal(signal.SIGCONT)
    await bench.until(lambda: process.cpu_time() > paused_at)
    await bench.until(lambda: all(child.status() == "stopped" for child in bench.survivors()))


@pytest.mark.parametrize("mode", ["cgroups", "watch"])
async def test_the_time_of_a_child_that_has_ended_still_counts(bench, mode):
    source = """
        import os, time
        if os.fork() == 0:
            while time.process_time() < 0.2:
                pass
            os._exit(0)
        os.wait()
        print("ready")
        time.sleep(120)
    """
    process = await bench.ready(await bench.host(mode), source)
    await bench.until(lambda: process.cpu_time() >= 0.18)
    assert process.cpu_time(thorough=True) == pytest.approx(process.cpu_time(), abs=0.1)
    await bench.until(lambda: not process.is_runnable())


async def test_memory_is_limited_for_a_bot_and_its_children_together(bench, mode):
    source = """
        import os, time
        os.fork()
        held = b"x" * (40 << 20)
        time.sleep(120)
    """
    process = await bench.launch(await bench.host(mode, memory="64M"), source)
    assert await process.wait() == Exit("went over 64 MiB of memory", over_limit=True)
    assert not bench.survivors()


async def test_memory_that_is_only_reserved_or_is_shared_is_no_breach(bench, mode):
    source = """
        import mmap, os, time
        reserved = mmap.mmap(-1, 64 << 30, mmap.MAP_PRIVATE, prot=0)
        shared = b"x" * (40 << 20)
        parent = os.fork() and os.fork()
        time.sleep(0.3)
    """
    assert await bench.output(await bench.host(mode, memory="80M"), source) == ""


async def test_a_bot_may_ask_for_more_memory_only_without_the_sandbox(bench):
    source = "import time; held = b'x' * (70 << 20); print('ready'); time.sleep(120)"
    package = bench.pack({"bot.py": source}, memory="200M")
    assert (await bench.ready(await bench.host(memory="48M"), package)).memory() > 70 * MIB
    confined = await bench.launch(await bench.host("sandbox-watch", memory="48M"), package)
    assert (await confined.wait()).reason == "went over 48 MiB of memory"


async def test_a_mapped_file_counts_in_the_peak_but_not_in_what_a_process_adds(bench):
    source = """
        import hashlib, mmap, time
        with open("weights", "rb") as file:
            weights = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
        hashlib.md5(weights)
        print("ready")
        time.sleep(120)
    """
    package = bench.pack({"bot.py": source, "weights": "x" * (40 << 20)})
    process = await bench.ready(await bench.host(), package)
    assert process.memory() < 20 * MIB
    assert process.peak_memory() > 40 * MIB


async def test_peak_memory_remembers_what_was_freed(bench):
    source = "import time; b'x' * int(60e6); print('ready'); time.sleep(120)"
    process = await bench.ready(await bench.host(), source)
    assert process.memory() < 40 * MIB
    await process.kill()
    assert process.peak_memory() > 60e6


async def test_processes_and_threads_are_limited(bench, mode):
    source = """
        import threading, time
        try:
            for _ in range(40):
                threading.Thread(target=time.sleep, args=[120]).start()
        except RuntimeError:
            time.sleep(120)
    """
    process = await bench.launch(await bench.host(mode, processes=16), source)
    assert await process.wait() == Exit("went over 16 processes and threads", over_limit=True)


async def test_with_cgroups_many_processes_get_no_more_cpu_than_one(bench):
    host = await bench.host("cgroups")
    source = f"""
        import os
        os.sched_setaffinity(0, [{min(os.sched_getaffinity(0))}])
        for _ in range(%d):
            os.fork()
        print("ready")
        while True:
            pass
    """
    greedy, modest = [await bench.ready(host, source % forks) for forks in (3, 0)]
    greedy_start, modest_start = greedy.cpu_time(), modest.cpu_time()
    await bench.until(lambda: modest.cpu_time() > modest_start + 0.15)
    assert greedy.cpu_time() - greedy_start < 3 * (modest.cpu_time() - modest_start)
