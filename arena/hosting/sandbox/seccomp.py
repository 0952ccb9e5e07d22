"""Builds the seccomp filter, which the kernel runs on each system call made in the sandbox."""

import errno
import struct
from collections.abc import Iterable

_ARCHITECTURES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}
_Numbers = tuple[int, int | None]
"""A system call's number on each of the architectures above, or None where it doesn't exist."""

_REFUSED: dict[str, _Numbers] = {
    # Namespaces don't cover the organiser's keyring or the kernel's log.
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
    "syslog": (103, 116),
    # These hold memory that belongs to no process, so it can't be measured without cgroups.
    "memfd_create": (319, 279),
    "memfd_secret": (447, 447),
    "shmget": (29, 194),
    "msgget": (68, 186),
    # Large parts of the kernel that no bot needs.
    "bpf": (321, 280),
    "perf_event_open": (298, 241),
    "userfaultfd": (323, 282),
    "io_uring_setup": (425, 425),
    # A filter can't read the flags of clone3. C libraries then use clone.
    "clone3": (435, 435),
}
_REFUSED_IN_PLAY: dict[str, _Numbers] = {
    # These report what other processes do with a file that both can see.
    "inotify_init": (253, None),
    "inotify_init1": (294, 26),
    "fanotify_init": (300, 262),
    "mincore": (27, 232),
    "cachestat": (451, 451),
    # These take from a quota that all sandboxes share.
    "mq_open": (240, 180),
    "io_setup": (206, 0),
}
# Ordinary programs make these calls and can't do without them. They succeed, but have no effect.
_IGNORED_IN_PLAY: dict[str, _Numbers] = {
    # Other sandboxes can see a lock on any file, even a private one, in /proc/locks.
    "flock": (73, 32),
    # Anyone may set the times of /dev/null, which all sandboxes share.
    "utime": (132, None),
    "utimes": (235, None),
    "futimesat": (261, None),
    "utimensat": (280, 88),
    # These change the page cache, which all sandboxes share.
    "fadvise64": (221, 223),
    "sync": (162, 81),
    "syncfs": (306, 267),
}
_CLONE, _UNSHARE, _SOCKET, _FCNTL = (56, 220), (272, 97), (41, 198), (72, 25)
_CLONE_NEWUSER = 0x10000000
# Some other families, such as AF_VSOCK, are not confined to a network namespace.
_SOCKET_FAMILIES = {"AF_UNIX": 1, "AF_INET": 2, "AF_INET6": 10, "AF_NETLINK": 16}
_FCNTL_IGNORED = {"F_SETLK": 6, "F_SETLKW": 7, "F_OFD_SETLK": 37, "F_OFD_SETLKW": 38}
# These only read, or affect only the caller's own descriptor. Leases, notifications and write
# hints belong to the file, so they are not listed.
_FCNTL_ALLOWED = (
    *(0, 1030),  # F_DUPFD, F_DUPFD_CLOEXEC
    *(1, 2, 3, 4),  # F_GETFD, F_SETFD, F_GETFL, F_SETFL
    *(5, 36),  # F_GETLK, F_OFD_GETLK
    *(8, 9, 10, 11, 15, 16),  # F_SETOWN, F_GETOWN, F_SETSIG, F_GETSIG and the _EX forms
    *(1031, 1032),  # F_SETPIPE_SZ, F_GETPIPE_SZ
)

_LOAD, _IF_EQUAL, _IF_AT_LEAST, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x35, 0x45, 0x06
# Offsets in the kernel's struct seccomp_data. For an argument, they point to its low 32 bits.
_NUMBER, _ARCHITECTURE, _FIRST_ARGUMENT, _SECOND_ARGUMENT = 0, 4, 16, 24
_FIRST_X32_CALL = 0x40000000
_INSTRUCTION = struct.Struct("HBBI")


def supports(machine: str) -> bool:
    return machine in _ARCHITECTURES


def program(machine: str, *, in_play: bool) -> bytes:
    """Returns the filter as classic BPF. On a machine that isn't supported, it allows everything.

    `in_play` adds the rules that stop one process from leaving data for another. A build sees no
    deal, so it doesn't need them.
    """
    allow = _instruction(_RETURN, 0x7FFF0000)
    if not supports(machine):
        return allow
    column = list(_ARCHITECTURES).index(machine)
    refuse, ignore = _result(errno.ENOSYS), _result(0)

    def on_calls(calls: Iterable[_Numbers], *then: bytes) -> bytes:
        return _if_in([numbers[column] for numbers in calls], *then)

    rules = [
        _instruction(_LOAD, _ARCHITECTURE),
        _instruction(_IF_EQUAL, _ARCHITECTURES[machine], skip_if_true=1) + refuse,
        _instruction(_LOAD, _NUMBER),
        _if(_IF_AT_LEAST, _FIRST_X32_CALL, refuse),
        on_calls(_REFUSED.values(), refuse),
        on_calls(
            [_CLONE, _UNSHARE],
            _instruction(_LOAD, _FIRST_ARGUMENT),
            _if(_IF_ANY_BIT, _CLONE_NEWUSER, _result(errno.EPERM)),
            allow,
        ),
        on_calls(
            [_SOCKET],
            _instruction(_LOAD, _FIRST_ARGUMENT),
            _if_in(_SOCKET_FAMILIES.values(), allow),
            _result(errno.EAFNOSUPPORT),
        ),
    ]
    if in_play:
        rules += [
            on_calls(_REFUSED_IN_PLAY.values(), refuse),
            on_calls(_IGNORED_IN_PLAY.values(), ignore),
            on_calls(
                [_FCNTL],
                _instruction(_LOAD, _SECOND_ARGUMENT),
                _if_in(_FCNTL_ALLOWED, allow),
                _if_in(_FCNTL_IGNORED.values(), ignore),
                _result(errno.EINVAL),
            ),
        ]
    return b"".join([*rules, allow])


def _result(error: int) -> bytes:
    """Returns from the system call with this error number, without running it."""
    return _instruction(_RETURN, 0x00050000 | error)


def _if_in(values: Iterable[int | None], *then: bytes) -> bytes:
    return b"".join(_if(_IF_EQUAL, value, b"".join(then)) for value in values if value is not None)


def _if(test: int, value: int, then: bytes) -> bytes:
    return _instruction(test, value, skip_if_false=len(then) // _INSTRUCTION.size) + then


def _instruction(code: int, value: int, *, skip_if_true: int = 0, skip_if_false: int = 0) -> bytes:
    return _INSTRUCTION.pack(code, skip_if_true, skip_if_false, value)
