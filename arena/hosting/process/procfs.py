"""Finds the children and descendants of a process."""

import os
from contextlib import suppress

_KERNEL_LISTS_CHILDREN = os.path.exists("/proc/thread-self/children")


def descendants(root: int) -> list[int]:
    """Parents come before their children. A process that is just starting may be missed."""
    if not _KERNEL_LISTS_CHILDREN:
        return _by_scanning(root)
    found = children(root)
    seen = set(found)
    for pid in found:
        new = [child for child in children(pid) if child not in seen]
        seen.update(new)
        found += new
    return found


def children(parent: int) -> list[int]:
    if not _KERNEL_LISTS_CHILDREN:
        return _by_scanning(parent, recursive=False)
    return [int(pid) for listing in of_each_thread(parent, "children") for pid in listing.split()]


def of_each_thread(pid: int, name: str) -> list[bytes]:
    """The content of one of the files that Linux keeps for each thread."""
    contents = []
    with suppress(OSError):
        for thread in os.listdir(f"/proc/{pid}/task"):
            with suppress(OSError), open(f"/proc/{pid}/task/{thread}/{name}", "rb", 0) as file:
                contents.append(file.read())
    return contents


def _by_scanning(root: int, *, recursive: bool = True) -> list[int]:
    import psutil  # The supervisor forks faster without it.

    try:
        return [child.pid for child in psutil.Process(root).children(recursive)]
    except psutil.Error:
        return []
