"""Keeps a temporary folder safe for as long as a service runs, which can be months."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path


@contextmanager
def protected_from_cleanup(folder: Path) -> Iterator[None]:
    """systemd-tmpfiles deletes old files in /tmp, but skips a folder that has a `flock` on it."""
    with ExitStack() as stack:
        if sys.platform == "linux":
            import fcntl

            descriptor = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_SH)
        yield
