"""A forked bot is compared with one that was started in the ordinary way, on the same host."""

import asyncio
import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest

from arena.hosting.process.fork import client as fork_client
from arena.hosting.process.fork.client import can_fork
from arena.hosting.process.spec import ProcessSpec, ResourceLimits
from tests.arena.hosting.sandbox.test_sandbox import NOBODY, as_nobody

pytestmark = [
    pytest.mark.anyio,
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a fork server"),
]

IS_FORK = "import sys; print('grpc' in sys.modules, flush=True)\n"
SELF_PORTRAIT = """
import faulthandler, json, os, re, signal, site, stat
import bots
def read(name):
    with open(f"/proc/self/{name}") as file:
        return file.read()
def same_as_init(name):
    return os.readlink(f"/proc/self/ns/{name}") == os.readlink(f"/proc/1/ns/{name}")
fields = ("Name", "Umask", "Uid", "Gid", "Groups", "Cap", "NoNew", "Seccomp", "Threads", "SigBlk",
          "SigIgn", "SigCgt", "Speculation", "Cpus")
streams = sys.stdin, sys.stdout, sys.stderr
facts = {
    "status": [line for line in read("status").splitlines() if line.startswith(fields)],
    "limits": read("limits"),
    "mounts": [line.split()[3:6] for line in read("mountinfo").splitlines()],
    "cgroups": read("cgroup"),
    "command line": read("cmdline"),
    "environment": [dict(os.environ), sorted(read("environ").split("\\0"))],
    "descriptors": os.listdir("/proc/self/fd"),
    "kinds": [stat.S_IFMT(os.fstat(number).st_mode) for number in range(3)],
    "streams": [(repr(s), s.errors, s.seekable(), s.write_through, str(s.buffer)) for s in streams],
    "writable shared memory": re.findall(r" .w.s .*", read("maps")),
    "read-only mounts": [os.statvfs(f"/proc/self/{n}").f_flag & 1 for n in ("exe", "cwd", "fd/0")],
    "python": [sys.argv, sys.orig_argv, sys.path, sys.executable, repr(sys.flags), site.USER_SITE],
    "finders": repr([getattr(finder, "__name__", type(finder)) for finder in sys.meta_path]),
    "main": [__name__, __file__, __package__, type(__loader__).__name__, sorted(globals())],
    "signals": [repr(signal.getsignal(number)) for number in range(1, 32)],
    "others": [os.getcwd(), hash("a"), bots.__file__, faulthandler.is_enabled()],
}
if os.getcwd().startswith("/arena"):
    facts["namespaces"] = {name: same_as_init(name) for name in os.listdir("/proc/self/ns")}
    facts["ids"] = [read("uid_map"), read("gid_map"), os.uname().nodename, sorted(os.listdir("/"))]
# Each process has its own number in the names of its folder and its cgroup.
print(re.sub(r"(arena-host-\\w+)/\\d+", r"\\1", json.dumps(facts)))
"""


@pytest.fixture
def start(bench, monkeypatch):
    """Returns how the bot ended and its log, after checking that it started as asked."""

    async def start(host, package, *, fork):
        monkeypatch.setattr(fork_client, "ORDINARY_STARTS", 0 if fork else 1000)
        process = await bench.launch(host, package)
        reason = (await process.wait()).reason
        is_fork, _, log = process.log_tail().partition("\n")
        assert is_fork == str(fork), process.log_tail()
        return reason, log

    return start


@pytest.fixture
def always_fork(monkeypatch):
    monkeypatch.setattr(fork_client, "ORDINARY_STARTS", 0)


def fork_servers(host):
    scratch = os.path.dirname(host.address.removeprefix("unix:"))
    found = [
        process
        for process in psutil.process_iter(["cmdline"])
        if {str(fork_client._SERVER), scratch} <= set(process.info["cmdline"] or [])
    ]
    return [process for process in found if process.parent() not in found]


@pytest.mark.parametrize("mode", ["cgroups", "sandbox-cgroups"])
async def test_a_fork_sees_what_a_new_process_sees(bench, start, mode):
    host = await bench.host(mode)
    for words in (["./bot.py", "a b"], ["-m", "bot"], ["-P", "bot.py"]):
        package = bench.pack({"bot.py": IS_FORK + SELF_PORTRAIT}, run=["python", *words])
        (_, new), (_, forked) = [await start(host, package, fork=fork) for fork in (False, True)]
        assert json.loads(forked) == json.loads(new)


@pytest.mark.parametrize("mode", ["watch", "sandbox-watch"])
async def test_a_fork_ends_as_a_new_process_does(bench, start, mode):
    host = await bench.host(mode)
    for ending in [
        "import atexit; atexit.register(print, 'bye'); sys.exit(3)",
        "def fail(): raise ValueError('no')\nfail()",
        "import threading; threading.Timer(0.05, print, ['late']).start()",
        "import os; os.kill(os.getpid(), 15)",
        "raise KeyboardInterrupt",
    ]:
        package = bench.pack({"bot.py": IS_FORK + ending})
        assert await start(host, package, fork=True) == await start(host, package, fork=False)


async def test_a_syntax_error_is_reported_as_by_a_new_process(bench, always_fork):
    process = await bench.launch(await bench.host(), "def (")
    assert (await process.wait()).reason == "exited with status 1"
    assert process.log_tail().startswith('  File "bot.py", line 1')


async def test_a_fork_is_limited_paused_and_killed_with_its_orphans(bench, always_fork, mode):
    host = await bench.host(mode, memory="64M")
    busy = (
        "import os\nif os.fork() == 0:\n os.setsid(); os.fork() and os._exit(0); print('ready')\n"
    )
    process = await bench.ready(host, IS_FORK + busy + "while True: pass")
    assert process.log_tail().startswith("True")
    assert len(bench.survivors()) >= 2
    await bench.until(lambda: process.cpu_time(thorough=True) > 0.05)
    process.pause()
    await bench.until(lambda: not process.process_tree.is_runnable())
    await process.kill()
    assert not bench.survivors()
    greedy = await bench.launch(host, "import time; held = b'x' * (99 << 20); time.sleep(120)")
    assert (await greedy.wait()).reason == "went over 64 MiB of memory"


async def test_a_fork_knows_nothing_of_the_organiser_or_of_other_bots(
    bench, always_fork, monkeypatch
):
    organisers, rivals, own = (f"secret{secrets.token_hex(8)}" for _ in range(3))
    monkeypatch.setenv("API_KEY", organisers)
    bench.environment["API_KEY"] = organisers
    host = await bench.host("sandbox-watch")
    search = """
import random, re
found = set()
with open("/proc/self/mem", "rb", 0) as memory:
    for start, end in re.findall(r"(?m)^(\\w+)-(\\w+) rw", open("/proc/self/maps").read()):
        try:
            memory.seek(int(start, 16))
            data = memory.read(int(end, 16) - int(start, 16))
            found.update(re.findall(rb"secret[0-9a-f]{16}", data))
        except OSError:
            pass
print(random.random(), *(word.decode() for word in found))
"""
    package = bench.pack({"bot.py": IS_FORK + search})
    built, numbers = await bench.build(host, package), set()
    for token in (rivals, own):
        process = await host.launch(built, package, host.address, token)
        await process.wait()
        is_fork, number, *found = process.log_tail().split()
        assert (is_fork, found) == ("True", [token])
        numbers.add(number)
    assert len(numbers) == 2


async def test_the_server_starts_late_and_its_death_harms_no_bot(bench):
    host = await bench.host()
    package = bench.pack({"bot.py": IS_FORK})
    for _ in range(fork_client.ORDINARY_STARTS):
        assert await bench.output(host, package) == "False"
    assert not fork_servers(host)
    running = await bench.ready(host, IS_FORK + "import time; print('ready'); time.sleep(120)")
    assert running.log_tail().startswith("True")
    (server,) = fork_servers(host)
    server.kill()
    await bench.until(lambda: not server.is_running() or server.status() == psutil.STATUS_ZOMBIE)
    assert await bench.output(host, package) == "True"
    assert not running.ended.done()
    host.check_health()


async def test_bots_start_as_usual_if_the_server_cannot(bench, always_fork, monkeypatch):
    monkeypatch.setattr(fork_client, "_SERVER", bench.folder / "missing.py")
    assert await bench.output(await bench.host("sandbox-watch"), IS_FORK) == "False"


async def test_a_fork_in_the_sandbox_is_the_same_for_a_user_who_is_not_root(bench):
    await bench.host("sandbox-watch")
    script = """
import asyncio, sys
from pathlib import Path
from arena.config.hosting import HostingSettings
from arena.hosting.process.fork import client as fork_client
from arena.hosting.host import Host
from arena.packages.archive import ArchiveStore

async def main():
    archives = ArchiveStore(Path("archives").absolute())
    package = archives.add_folder(Path("bot").absolute())
    async with Host(HostingSettings(sandbox=True, cgroups=False)) as host:
        built = await host.build(package, lambda: archives.path(package))
        fork_client.ORDINARY_STARTS = 1
        for _ in range(2):
            process = await host.launch(built, package, host.address, "token")
            await process.wait()
            print(process.log_tail(), end="")
asyncio.run(main())
"""
    bench.pack({"bot.py": IS_FORK + SELF_PORTRAIT})
    with tempfile.TemporaryDirectory() as home:
        shutil.copytree(bench.last_folder, Path(home, "bot"))
        if os.geteuid() == 0:
            shutil.chown(home, NOBODY, NOBODY)
        done = await asyncio.to_thread(
            subprocess.run,
            [*as_nobody(), sys.executable, "-c", script],
            env={"HOME": home, "PATH": os.environ["PATH"]},
            cwd=home,
            capture_output=True,
            text=True,
        )
    lines = done.stdout.splitlines()
    assert lines[::2] == ["False", "True"], done.stdout + done.stderr
    assert json.loads(lines[3]) == json.loads(lines[1])


@pytest.mark.parametrize(
    ("command", "file", "variable", "expected"),
    [
        ("python bot.py --fast", "bot/engine.py", "ARENA_PARAM_DEPTH", True),
        ("python3 -P -m bots.builtin random", "bot/a.txt", "ARENA_TOKEN", True),
        ("python src/bot.py", "bot/src/bot.py", "ARENA_TOKEN", True),
        ("python src/bot.py", "bot/src/queue.py", "ARENA_TOKEN", False),
        ("python bot.py", "bot/google/a.py", "ARENA_TOKEN", False),
        ("python bot.py", "packages/numpy/a.py", "ARENA_TOKEN", False),
        ("python bot.py", "bot/bot.py", "PYTHONMALLOC", False),
        ("python ../bot.py", "bot/bot.py", "ARENA_TOKEN", False),
        ("python -O bot.py", "bot/bot.py", "ARENA_TOKEN", False),
        ("python", "bot/bot.py", "ARENA_TOKEN", False),
        ("pypy bot.py", "bot/bot.py", "ARENA_TOKEN", False),
    ],
)
def test_only_a_plain_python_bot_is_forked(tmp_path, command, file, variable, expected):
    (tmp_path / "bot").mkdir()
    (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / file).touch()
    limits = ResourceLimits(1, 1, 1)
    spec = ProcessSpec(command.split(), tmp_path, limits, {variable: "1"}, address="unix:a")
    assert can_fork(spec) == expected


async def test_no_file_of_a_forked_bot_can_have_the_name_of_a_preloaded_module(bench, start):
    host = await bench.host()
    package = bench.pack({"bot.py": IS_FORK + "print(*{m.split('.')[0] for m in sys.modules})"})
    new, forked = [set((await start(host, package, fork=f))[1].split()) for f in (False, True)]
    unlisted = forked - new - fork_client._LIBRARIES
    assert {name for name in unlisted if not name.startswith("_cython_")} == {"bots", "copsarena"}
