"""What one sandbox does to a file, another sandbox can't see."""

import fcntl
import os
import re
from pathlib import Path

import pytest

from arena.hosting.sandbox import seccomp

pytestmark = pytest.mark.anyio

# Each line leaves a trace on a file, if it can. The process then stays alive to hold the traces.
WRITER = """
import contextlib, fcntl, os, struct, tempfile, time
def lock(start):
    return struct.pack("hhqqi4x", fcntl.F_RDLCK, 0, start, 1, 0)
shared, private = open("data"), tempfile.TemporaryFile()
for leave_trace in (
    lambda: fcntl.flock(shared, fcntl.LOCK_SH),
    lambda: fcntl.fcntl(shared, fcntl.F_SETLK, lock(1)),
    lambda: fcntl.fcntl(shared, fcntl.F_OFD_SETLKW, lock(2)),
    lambda: fcntl.fcntl(private, fcntl.F_OFD_SETLK, lock(424242)),
    lambda: fcntl.fcntl(shared, 1036, struct.pack("Q", 3)),  # F_SET_RW_HINT
    lambda: fcntl.fcntl(shared, fcntl.F_SETLEASE, fcntl.F_RDLCK),
):
    with contextlib.suppress(OSError):
        leave_trace()
print("ready")
time.sleep(120)
"""
ATTEMPTS = """
import ctypes, fcntl, os, socket, sqlite3
libc = ctypes.CDLL(None)
def can(action, *arguments):
    try:
        return action(*arguments) != -1
    except OSError:
        return False
def sets_time():
    os.utime(file := open(os.environ["TMPDIR"] + "/file", "w").name, (7, 7))
    return os.stat(file).st_mtime == 7
page = ctypes.c_void_p(id(None) & -4096)
print(
    can(libc.inotify_init1, 0),
    can(fcntl.fcntl, os.open(".", os.O_RDONLY), fcntl.F_NOTIFY, fcntl.DN_DELETE),
    can(libc.mincore, page, 1, ctypes.create_string_buffer(1)),
    sets_time(),
    not os.statvfs("/proc").f_flag & os.ST_RDONLY,
    can(libc.unshare, 0x10000000),
)
sqlite3.connect(os.environ["TMPDIR"] + "/database").execute("CREATE TABLE locks_work (x)")
"""


def traces(file):

    inode = file.stat().st_ino
    locks = re.findall(rf".*(?::{inode} | 424242 ).*", Path("/proc/locks").read_text())
    with file.open() as opened:
        return len(locks) + any(fcntl.fcntl(opened, 1035, bytes(8)))  # F_GET_RW_HINT


async def test_a_bot_in_the_sandbox_leaves_no_lock_lease_or_hint_on_a_file(bench):
    package = bench.pack({"bot.py": WRITER, "data": "data"})
    host = await bench.host("sandbox-watch")
    await bench.ready(host, package)
    assert traces((await bench.build(host, package)).folder / "data") == 0
    free = await bench.ready(await bench.host("watch"), package)
    assert traces(Path(os.readlink(f"/proc/{free.process_tree.pids[0]}/cwd"), "data")) >= 5


@pytest.mark.parametrize(("mode", "can"), [("watch", True), ("sandbox-watch", False)])
async def test_a_bot_in_the_sandbox_cannot_watch_files_or_set_their_times(bench, mode, can):
    assert (await bench.output(await bench.host(mode), ATTEMPTS)).split() == [str(can)] * 6


async def test_a_build_in_the_sandbox_can_set_times(bench):
    package = bench.pack(build=["touch", "-d", "@7", "made"])
    built = await bench.build(await bench.host("sandbox-watch"), package)
    assert (built.folder / "made").stat().st_mtime == 7


@pytest.mark.parametrize(
    ("column", "header"), [(0, "x86_64-linux-gnu/asm/unistd_64.h"), (1, "asm-generic/unistd.h")]
)
async def test_the_numbers_of_the_system_calls_are_those_in_the_kernels_headers(
    bench, column, header
):
    bench.need("gcc")
    text = Path("/usr/include", header).read_text()
    known = {name: int(n) for name, n in re.findall(r"#define __NR(?:3264)?_(\w+)\s+(\d+)", text)}
    calls = seccomp._REFUSED | seccomp._REFUSED_IN_PLAY | seccomp._IGNORED_IN_PLAY
    calls |= {
        name: getattr(seccomp, f"_{name.upper()}")
        for name in ("clone", "unshare", "socket", "fcntl")
    }
    del calls["cachestat"]  # It is newer than the headers of Debian 12.
    assert {name: numbers[column] for name, numbers in calls.items()} == {
        name: known.get(name) for name in calls
    }
