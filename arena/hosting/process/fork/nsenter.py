"""Moves a fork into a sandbox that bubblewrap has built, with the same restrictions."""

import ctypes
import os
import struct
from pathlib import Path

_NAMESPACES = {
    "mnt": 0x00020000,
    "cgroup": 0x02000000,
    "uts": 0x04000000,
    "ipc": 0x08000000,
    "user": 0x10000000,
    "pid": 0x20000000,
    "net": 0x40000000,
}
_PR_SET_SECCOMP, _PR_CAPBSET_DROP, _PR_SET_NO_NEW_PRIVS = 22, 24, 38
_SECCOMP_MODE_FILTER = 2
_CAPABILITY_VERSION_3 = 0x20080522
_PRIVILEGES = (b"Uid", b"Gid", b"Groups", b"Cap", b"NoNewPrivs", b"Seccomp")
_libc = ctypes.CDLL(None, use_errno=True)


def fork_beside(model: int, seccomp_file: str) -> dict[str, str]:
    """Continues in a fork that is confined like the process `model`. The caller exits.

    Returns the model's environment. Raises OSError unless the kernel reports the same confinement
    for both. It needs Linux 5.8, and the caller must still close its descriptors.
    """
    outside = Path(f"/proc/{model}")
    pid_inside = int(
        (outside / "status").read_bytes().split(b"NSpid:")[1].splitlines()[0].split()[-1]
    )
    variables = os.fsdecode((outside / "environ").read_bytes()).split("\0")[:-1]
    folder, seccomp_filter = os.readlink(outside / "cwd"), Path(seccomp_file).read_bytes()
    last_capability = int(Path("/proc/sys/kernel/cap_last_cap").read_bytes())

    _check(_libc.setns(os.pidfd_open(model), sum(_NAMESPACES.values())))
    os.chdir(folder)
    for capability in range(last_capability + 1):
        _check(prctl(_PR_CAPBSET_DROP, capability))
    _check(_libc.capset(struct.pack("Ii", _CAPABILITY_VERSION_3, 0), bytes(24)))
    _check(prctl(_PR_SET_NO_NEW_PRIVS, 1))
    instructions = ctypes.create_string_buffer(seccomp_filter)
    program = ctypes.create_string_buffer(
        struct.pack("HP", len(seccomp_filter) // 8, ctypes.addressof(instructions))
    )
    _check(prctl(_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, ctypes.addressof(program)))
    if os.fork():  # Only a new process can be in another pid namespace.
        os._exit(0)

    if _confinement("/proc/self") != _confinement(f"/proc/{pid_inside}"):
        raise OSError("a fork would not be confined like the rest of the sandbox")
    return dict(variable.split("=", 1) for variable in variables)


def prctl(option: int, *arguments: int) -> int:
    return int(_libc.prctl(option, *map(ctypes.c_ulong, (*arguments, 0, 0, 0, 0)[:4])))


def _confinement(process: str) -> list[object]:
    with open(f"{process}/status", "rb") as status:
        privileges = [line for line in status if line.startswith(_PRIVILEGES)]
    try:
        label = Path(process, "attr/current").read_bytes()  # From AppArmor or SELinux.
    except OSError:
        label = b""
    return [
        privileges,
        label,
        [os.readlink(f"{process}/ns/{name}") for name in _NAMESPACES],
        os.stat(f"{process}/root")[1:3],  # The inode and the device.
        os.statvfs(f"{process}/exe").f_flag & os.ST_RDONLY,
    ]


def _check(result: int) -> None:
    if result:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
