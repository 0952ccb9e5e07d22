"""Finds bubblewrap, checks that it works here, and knows the options of its versions."""

import os
import platform
import re
import shutil
import subprocess
from collections.abc import Sequence

from arena.hosting.sandbox import seccomp
from engine.errors import ArenaError

_ISOLATION = (
    *("--unshare-all", "--unshare-user", "--cap-drop", "ALL"),
    *("--uid", "1000", "--gid", "1000", "--hostname", "arena"),
    # The parent is the thread that started it. That is the reaper, which has only one thread.
    "--die-with-parent",
    # A bot that root started owns the files in /proc, whose modes all sandboxes share.
    *("--proc", "/proc", "--remount-ro", "/proc", "--dev", "/dev"),
)


class Bubblewrap:
    def __init__(self, path: Sequence[str]) -> None:
        """Looks in the folders of `path`. Raises ArenaError, with the fix, unless it works."""
        program = shutil.which("bwrap", path=os.pathsep.join(path))
        if program is None:
            raise ArenaError(
                "The sandbox needs bubblewrap, and there is no bwrap on the PATH. Install it with "
                "`apt install bubblewrap`, `dnf install bubblewrap` or from conda-forge."
            )
        version = parse_version(_run([program, "--version"]).stdout)
        self._is_recent = version >= (0, 8)
        # Older versions can't forbid user namespaces, so they depend on our seccomp filter.
        oldest = (0, 6) if seccomp.supports(platform.machine()) else (0, 8)
        if () < version < oldest:
            raise ArenaError(
                f"The sandbox needs bubblewrap 0.{oldest[1]} or later, and {program} is older. "
                "Install it from conda-forge, or upgrade the system."
            )
        self.command = [program, *_ISOLATION, *(["--disable-userns"] if self._is_recent else [])]
        """The start of every command line."""
        trial = [program, "--ro-bind", "/", "/", *self.command[1:], "/bin/sh", "-c", ":"]
        if (done := _run(trial)).returncode:
            problem = done.stderr.strip() or f"bwrap exited with status {done.returncode}"
            raise ArenaError(
                f"The sandbox can't be set up here ({problem}). It needs user namespaces. Check "
                "that the sysctl user.max_user_namespaces is above 0. On Ubuntu, allow them for "
                "bwrap in AppArmor. Start a container with --security-opt seccomp=unconfined, "
                "apparmor=unconfined and systempaths=unconfined. See docs/sandbox.md."
            )

    def tmpfs(self, folder: str, size: int) -> list[str]:
        """The options for a temporary file system. Older versions can't limit its size."""
        return ["--size", str(size), "--tmpfs", folder] if self._is_recent else ["--tmpfs", folder]


def parse_version(text: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", text)[:2]))


def _run(command: Sequence[str]) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, env={}, errors="replace"
    )
