"""The sandbox's guards, tried only on files and loopback listeners that these tests make."""

import asyncio
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import arena
from arena.config.hosting import HostingSettings
from arena.hosting.build.builder import BuildFailed
from arena.hosting.host import Host, check_sandbox
from arena.hosting.runner import warn_that_limits_are_watched
from engine.errors import ArenaError
from engine.referee.process import Exit, HostError

pytestmark = pytest.mark.anyio
SANDBOX = "sandbox-watch"
NOBODY = 65534

CAN = """
import os, socket
def can(action, *arguments):
    try:
        action(*arguments)
    except OSError:
        return False
    return True
def reach(family, address):
    return can(socket.socket(family).connect, address)
"""
UNPRIVILEGED = """
import asyncio, os, pathlib, sys
from arena.hosting.host import Host
from arena.config.hosting import HostingSettings
from arena.packages.archive import ArchiveStore

async def main(archives):
    assert os.geteuid()
    async with Host(HostingSettings(sandbox=True, disk="1M", memory="64M")) as host:
        for manifest in sys.argv[1:]:
            package = archives.add_files({"bot.toml": b'name = "a"\\n' + manifest.encode()})
            built = await host.build(package, lambda: archives.path(package))
            process = await host.launch(built, package, host.address, "token")
            print((await process.wait()).reason, *process.log_tail().split()[:1])

asyncio.run(main(ArchiveStore(pathlib.Path.home())))
"""


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server.getsockname()


@pytest.mark.parametrize(("mode", "seen"), [("watch", True), (SANDBOX, False)])
async def test_a_bot_reaches_the_referee_and_nothing_else(bench, listener, mode, seen):
    home = bench.folder / "home"
    home.mkdir()
    bench.environment["HOME"] = str(home)
    host = await bench.host(mode)
    other = await bench.build(host, bench.pack({"secret": ""}))
    files = [home / "secret", bench.folder / "results.sqlite"]
    for file in files:
        file.touch()
    files += [other.folder / "secret", bench.last_folder / "secret", Path(__file__)]
    abstract = f"\0{bench.mark}"
    source = f"""{CAN}
print(reach(socket.AF_UNIX, os.environ["ARENA_ADDRESS"].removeprefix("unix:")))
print(*(can(open, file) for file in {[*map(str, files)]}), can(os.kill, {os.getpid()}, 0))
print(reach(socket.AF_INET, {listener}), reach(socket.AF_UNIX, {abstract!r}))
"""
    with socket.socket(socket.AF_UNIX) as referee, socket.socket(socket.AF_UNIX) as private:
        for server, address in ((referee, host.address.removeprefix("unix:")), (private, abstract)):
            server.bind(address)
            server.listen()
        assert (await bench.output(host, source)).split() == ["True"] + [str(seen)] * 8


async def test_a_bot_can_write_only_its_temporary_folders(bench):
    source = f"""{CAN}
import bots, tempfile
def write(folder):
    tempfile.TemporaryFile(dir=folder)
everywhere = [line.split()[1] for line in open("/proc/mounts")] + [".", bots.__path__[0]]
print(*sorted({{path for path in everywhere if can(write, path)}}))
open("/dev/null", "w").write("still a device")
"""
    assert await bench.output(await bench.host(SANDBOX), source) == "/dev/shm /tmp"


async def test_a_bot_has_no_powers_and_is_refused_some_system_calls(bench):
    source = f"""{CAN}
status = dict(line.split(":") for line in open("/proc/self/status"))
print(int(status["CapEff"], 16), int(status["NoNewPrivs"]), can(os.memfd_create, "memory"))
null = os.statvfs("/dev/null")
print(os.stat("/dev/null").st_uid != os.getuid() or bool(null.f_flag & os.ST_RDONLY))
"""
    output = await bench.output(await bench.host(SANDBOX), source)
    assert output.split() == ["0", "1", "False", "True"]


async def test_the_organiser_can_show_a_folder_and_hide_a_part_of_it(bench):
    shown = bench.folder / "tools"
    (shown / "results").mkdir(parents=True)
    for name in ("tool", "results/secret"):
        (shown / name).touch()
    host = await bench.host(SANDBOX, read_only=[shown], hidden=[shown / "results"])
    package = bench.pack(run=["find", str(shown), "-type", "f"])
    assert await bench.output(host, package) == str(shown / "tool")


async def test_a_toolchain_in_the_home_folder_is_shown_without_its_neighbours(bench):
    home = bench.folder / "home"
    for name in ("sdk/go/bin/go", "sdk/go/src/part", ".local/bin/node", ".local/bin/private"):
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(f"#!/bin/sh\ncd {home} && find . -type f | sort")
        (home / name).chmod(0o755)
    path = f"{home}/sdk/go/bin:{home}/.local/bin:{os.environ['PATH']}"
    bench.environment |= {"HOME": str(home), "PATH": path}
    host = await bench.host(SANDBOX)
    seen = await bench.output(host, bench.pack(run=["node"]))
    assert seen.split() == ["./.local/bin/node", "./sdk/go/bin/go", "./sdk/go/src/part"]
    unknown = await bench.launch(host, bench.pack(run=["private"]))
    assert "read_only" in (await unknown.wait()).reason


async def test_only_fetch_has_a_network_and_only_if_it_is_allowed(bench, listener):
    step = ["python", "-c", f"{CAN}\nprint('\\nreached', reach(socket.AF_INET, {listener}))"]
    package = bench.pack(fetch=step, build=step)
    for settings, reached in (({"fetch": True}, ["True", "False"]), ({}, ["False"])):
        log = (await bench.build(await bench.host(SANDBOX, **settings), package)).log
        assert [line[8:] for line in log.splitlines() if line.startswith("reached ")] == reached


@pytest.mark.parametrize("mode", ["sandbox-cgroups", SANDBOX])
async def test_filling_the_disk_is_a_breach_whether_or_not_the_bot_dies_of_it(bench, mode):
    host = await bench.host(mode, disk="1M")
    for script in ("head -c 2M /dev/zero >/tmp/f", "head -c 2M /dev/zero >/dev/shm/f; sleep 120"):
        process = await bench.launch(host, bench.pack(run=["sh", "-c", script]))
        assert await process.wait() == Exit("went over 1 MiB of temporary files", over_limit=True)
    host.check_health()


async def test_a_build_that_fills_its_disk_fails_and_is_removed(bench):
    package = bench.pack(build=["sh", "-c", "for f in a b c; do truncate -s 900K $f; done"])
    with pytest.raises(BuildFailed, match="went over 2 MiB of disk"):
        await bench.build(await bench.host(SANDBOX, build_disk="2M"), package)
    assert not list((bench.cache / "builds").iterdir())


async def test_links_that_a_build_leaves_are_never_followed_outside(bench):
    outside = bench.folder / "outside"
    outside.mkdir()
    (outside / "file").write_text("the organiser's")
    host = await bench.host(SANDBOX)
    plant = f"rm -r d; ln -s {outside} d; ln -s {outside}/file f; ln -s {outside}/file g; mkfifo p"
    first = bench.pack({"d/file": ""}, build=["sh", "-c", plant], run=["sh", "-c", "cat g || :"])
    assert "No such file" in await bench.output(host, first)
    second = bench.pack({"d/new": "1", "f": "2"}, build=["true"], run=["cat", "d/new", "f"])
    assert await bench.output(host, second) == "12"
    assert {file.name: file.read_text() for file in outside.iterdir()} == {
        "file": "the organiser's"
    }


async def test_a_bots_modules_and_the_sdk_need_no_compiling_at_start(bench):
    source = """
        import os, sys, helper, bots.sdk.client, bots.builtin, engine.catalog
        cached = [getattr(module, "__cached__", None) for module in sys.modules.values()]
        print([path for path in cached if path and not os.path.exists(path)])
    """
    package = bench.pack({"bot.py": source, "helper.py": "", "broken.py": "("})
    assert await bench.output(await bench.host(SANDBOX), package) == "[]"


async def test_a_sandbox_that_cannot_be_set_up_is_our_failure(bench):
    (shown := bench.folder / "tools").mkdir()
    host = await bench.host(SANDBOX, read_only=[shown])
    shown.rmdir()
    with pytest.raises(HostError, match="bwrap"):
        await bench.launch(host, "")


async def test_a_bot_cannot_make_its_own_failure_look_like_ours(bench):
    host = await bench.host("sandbox-cgroups", fetch=True)
    for manifest, reason in [
        ({"run": ["true"], "memory": "1K"}, "status 0"),
        ({"run": ["true"], "fetch": ["chmod", "0", "."], "build": ["true"]}, "status 0"),
        ({"run": ["true"] * 10_000}, "more than 4,096 arguments"),
        ({"run": ["true", "x" * 200_000]}, "too long"),
        ({"run": ["sh", "-c", "echo bwrap: failed; exit 1"]}, "status 1"),
        ({"run": ["sh", "-c", "kill -9 0"]}, "SIGKILL"),
        ({"run": ["./missing"]}, "status 127"),
    ]:
        assert reason in (await (await bench.launch(host, bench.pack(**manifest))).wait()).reason
        host.check_health()


@pytest.mark.parametrize(
    ("script", "fix"),
    [
        (None, "apt install bubblewrap"),
        ('echo bubblewrap 0.4.0; [ "$1" = --version ]', "0.6 or later"),
        ("echo bwrap: No permissions >&2; exit 1", "No permissions.*user namespaces"),
    ],
)
async def test_a_node_without_a_sandbox_refuses_and_says_how_to_get_one(
    tmp_path, monkeypatch, script, fix
):
    if script:
        (tmp_path / "bwrap").write_text(f"#!/bin/sh\n{script}")
        (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    check_sandbox(HostingSettings())
    with pytest.raises(ArenaError, match=fix):
        check_sandbox(HostingSettings(sandbox=True))
    with pytest.raises(ArenaError, match=fix):
        await Host(HostingSettings(sandbox=True)).__aenter__()


async def test_the_sandbox_works_without_the_options_that_bubblewrap_0_6_lacks(bench):
    bench.need("bwrap")
    (old := bench.folder / "bwrap").write_text(f"""#!/bin/sh
        for word; do
            case $word in
                --version) echo bubblewrap 0.6.1; exit;;
                --size|--disable-userns) exit 1;;
            esac
        done
        exec {shutil.which("bwrap")} "$@"
    """)
    old.chmod(0o755)
    bench.environment["PATH"] = f"{bench.folder}:{os.environ['PATH']}"
    host = await bench.host(SANDBOX, disk="1M")
    script = "unshare --user true || head -c 2M /dev/zero >/tmp/f"
    process = await bench.launch(host, bench.pack(run=["sh", "-c", script]))
    assert (await process.wait()).reason == "went over 1 MiB of temporary files"
    assert "not permitted" in process.log_tail()


async def test_a_bot_may_open_fewer_files_than_its_host(bench):
    output = await bench.output(
        await bench.host(SANDBOX), bench.pack(run=["sh", "-c", "ulimit -Hn"])
    )
    assert int(output) <= os.sysconf("SC_OPEN_MAX") // 2


async def test_a_sandbox_without_cgroups_gives_a_warning(bench, caplog):
    for mode, warnings in [("watch", 0), ("sandbox-cgroups", 0), (SANDBOX, 1)]:
        warn_that_limits_are_watched.cache_clear()
        await bench.host(mode)
        assert caplog.text.count("Delegate=yes") == warnings


def as_nobody():
    """A prefix for a command. Our Python may lie in root's home, so that gets an open stand-in."""
    if os.geteuid():
        return []
    needed = {Path(sys.base_prefix), Path(sys.prefix), Path(arena.__file__).parents[1]}
    closed = {up for path in needed for up in path.parents if not up.stat().st_mode & 0o001}
    words = ["bwrap", "--dev-bind", "/", "/", "--cap-add", "ALL"]
    for folder in sorted(closed):
        words += ["--tmpfs", folder]
    for path in sorted(needed):
        words += [word for up in reversed(path.parents[:-1]) for word in ("--dir", up)]
        words += ["--ro-bind", path, path]
    return [*words, "setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]


async def test_the_sandbox_works_for_a_user_who_is_not_root(bench):
    await bench.host(SANDBOX)
    locked = "echo made > made; mkdir -p $HOME/a/b; chmod 500 $HOME/a"
    manifests = [
        {
            "build": ["sh", "-c", locked],
            "run": ["python", "-c", "import bots; print(*open('made'))"],
        },
        {"run": ["sh", "-c", "exec head -c 2M /dev/zero >/tmp/f 2>&-"]},
        {"run": ["python", "-c", "import time; held = b'x' * (99 << 20); time.sleep(120)"]},
    ]
    tomls = ["\n".join(f"{k} = {json.dumps(v)}" for k, v in keys.items()) for keys in manifests]
    with tempfile.TemporaryDirectory() as home:
        if os.geteuid() == 0:
            shutil.chown(home, NOBODY, NOBODY)
        done = await asyncio.to_thread(
            subprocess.run,
            [*as_nobody(), sys.executable, "-c", UNPRIVILEGED, *tomls],
            env={"HOME": home, "PATH": os.environ["PATH"]},
            cwd=home,
            capture_output=True,
            text=True,
        )
    assert done.stdout.splitlines() == [
        "exited with status 0 made",
        "went over 1 MiB of temporary files",
        "went over 64 MiB of memory",
    ], done.stderr
