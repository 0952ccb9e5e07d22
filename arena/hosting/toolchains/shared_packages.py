"""Installs the Python packages that the organiser gives to every bot, once on each machine.

A set is kept in a folder that is named after its exact versions, and the organiser's list is a link
to that folder. So a list without versions keeps the ones that it got first. The folders are not
among the builds, which the cache may drop.
"""

import logging
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from hashlib import blake2b
from importlib import metadata
from pathlib import Path
from shutil import rmtree

from filelock import FileLock
from packaging.utils import canonicalize_name

from arena.hosting.toolchains import python
from engine.errors import ArenaError

_LOG_LINES = 6

logger = logging.getLogger(__name__)


class SharedPackages:
    def __init__(self, wanted: Sequence[str], interpreter: Path, cache: Path) -> None:
        self._wanted, self._interpreter, self._sets = wanted, interpreter, cache / "packages"
        self._link = self._place(wanted)

    @property
    def folders(self) -> list[Path]:
        """What they add to a bot's import path."""
        return [self._link.resolve()] if self._wanted else []

    @property
    def are_installed(self) -> bool:
        return not self._wanted or self._link.exists()

    def exact_versions(self) -> tuple[str, ...]:
        """The list that gives another machine the same packages, with all that they need."""
        return _exact_versions(self.folders)

    def install(self, environment: Mapping[str, str]) -> None:
        """The organiser chose them, so pip runs outside the sandbox, with their own settings."""
        if self.are_installed:
            return
        self._sets.mkdir(0o700, parents=True, exist_ok=True)
        draft = self._sets / "draft"
        with FileLock(self._sets / "lock"):
            if self.are_installed:
                return
            rmtree(draft, ignore_errors=True)
            try:
                installed = self._run_pip(draft, environment)
                folder = self._place(_exact_versions([installed]))
                if not folder.exists():
                    installed.rename(folder)
                if folder != self._link:
                    self._link.unlink(missing_ok=True)
                    self._link.symlink_to(folder.name, target_is_directory=True)
            finally:
                rmtree(draft, ignore_errors=True)

    def _run_pip(self, draft: Path, environment: Mapping[str, str]) -> Path:
        logger.info("Installing Python packages for the bots: %s.", ", ".join(self._wanted))
        target, constraints = draft / "set", draft / "constraints.txt"
        target.mkdir(parents=True)
        constraints.write_text(python.needs_of_the_sdk())
        pip = [str(self._interpreter), *python.PIP_INSTALL]
        done = subprocess.run(
            [*pip, f"--target={target}", f"--constraint={constraints}", "--", *self._wanted],
            # pip unpacks in the temporary folder, and /tmp is often too small for torch.
            env={**environment, **python.QUIET_PIP, "TMPDIR": str(draft)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
        )
        if done.returncode:
            problem = (
                "[hosting] packages: pip could not install them. Check their names and versions, "
                "and that this machine reaches a package index. pip said:"
            )
            raise ArenaError("\n  ".join([problem, *done.stderr.splitlines()[-_LOG_LINES:]]))
        return target

    def _place(self, packages: Iterable[str]) -> Path:
        identity = [str(self._interpreter.resolve()), *sorted(packages)]
        return self._sets / blake2b("\n".join(identity).encode(), digest_size=12).hexdigest()


def _exact_versions(folders: Iterable[Path]) -> tuple[str, ...]:
    found = metadata.distributions(path=list(map(str, folders)))
    return tuple(sorted(f"{canonicalize_name(each.name)}=={each.version}" for each in found))
