"""The system calls that a bot in the sandbox is refused, as a filter that the kernel runs."""

import errno
import struct

_MACHINES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}
# By name, with its number on each of the machines above.
_REFUSED = {
    # Namespaces don't cover the organiser's keyring or the kernel's log.
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
    "syslog": (103, 116),
    # These hold memory that belongs to no process, which watching would miss.
    "memfd_create": (319, 279),
    "memfd_secret": (447, 447),
    "shmget": (29, 194),
    "msgget": (68, 186),
    # Large parts of the kernel that no bot needs.
    "bpf": (321, 280),
    "perf_event_open": (298, 241),
    "userfaultfd": (323, 282),
    "io_uring_setup": (425, 425),
}
_LOAD, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06
_NUMBER, _MACHINE = 0, 4
_FIRST_X32_CALL = 0x40000000
_ALLOW = 0x7FFF0000
_REFUSE = 0x00050000 | errno.ENOSYS  # Programs know to do without a call that doesn't exist.


def program(machine: str) -> bytes:
    """Classic BPF. On a machine whose numbers we don't have, it allows everything."""
    if machine not in _MACHINES:
        return _step(_RETURN, _ALLOW)
    column = list(_MACHINES).index(machine)
    refuse = _step(_RETURN, _REFUSE)
    steps = [_step(_LOAD, _MACHINE), _step(_IF_EQUAL, _MACHINES[machine], skip_if_so=1), refuse]
    steps += [_step(_LOAD, _NUMBER), _step(_IF_AT_LEAST, _FIRST_X32_CALL, skip_if_not=1), refuse]
    for numbers in _REFUSED.values():
        steps += [_step(_IF_EQUAL, numbers[column], skip_if_not=1), refuse]
    return b"".join([*steps, _step(_RETURN, _ALLOW)])


def _step(code: int, value: int, *, skip_if_so: int = 0, skip_if_not: int = 0) -> bytes:
    return struct.pack("HBBI", code, skip_if_so, skip_if_not, value)
