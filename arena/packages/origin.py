"""Knows a competition's code wherever it is, so that it runs in the sandbox by default."""

import logging
import tarfile
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from arena.config.hosting import HostingSettings
from arena.config.layout import FROM_COMPETITION, REGISTRY
from arena.packages.archive import unpack
from arena.packages.files import is_env_file
from arena.packages.manifest import FILE_NAME
from arena.packages.version import RUN_BUILT_IN, BotVersion

_NOTE = "A team sent this code, so arena runs it in the sandbox unless you pass --no-sandbox.\n"
_EXPORT_INDEX = "submissions.csv", b"team,number,round,received,state,version,"
"""The name and the first bytes of the list in an export. Release 0.1.0 left no other mark."""

logger = logging.getLogger(__name__)


def unpack_submission(archive: Path, folder: Path) -> None:
    """Writes out a team's code, with a mark in its own folder so that a copy has the mark too."""

    def is_left_out(name: str) -> bool:
        path = PurePosixPath(name)  # Release 0.1.0 stored .env files.
        return is_env_file(path) or FROM_COMPETITION in path.parts

    unpack(archive, folder, is_left_out)
    (folder / FROM_COMPETITION).write_text(_NOTE, "utf-8")


def is_from_competition(path: Path) -> bool:
    """Whether the path lies in exported code, or in a competition's folder."""
    # A link may lead into such a folder, or out of one.
    places = {place for end in (path.absolute(), path.resolve()) for place in (end, *end.parents)}
    return any(map(_holds_submissions, places))


def _holds_submissions(folder: Path) -> bool:
    name, start = _EXPORT_INDEX
    try:
        if (folder / FROM_COMPETITION).exists() or (folder / REGISTRY).exists():
            return True
        with (folder / name).open("rb") as index:
            return index.read(len(start)) == start
    except OSError:
        return False


def is_only_a_built_in(bot: BotVersion, archive: Path) -> bool:
    """Whether it runs nothing but our own code. A team's bot.toml can name a built-in too."""
    manifest = bot.manifest
    if list(manifest.run) != ["python", "-P", *RUN_BUILT_IN, bot.built_in] or not archive.exists():
        return False
    with tarfile.open(archive) as tar:
        has_other_files = tar.getnames() != [FILE_NAME]
    return not (has_other_files or manifest.fetch or manifest.build or manifest.requirements)


def hosting_for(bots: Iterable[BotVersion], hosting: HostingSettings) -> HostingSettings:
    """Turns the sandbox on for a competition's code, unless the user has turned it off."""
    foreign = next((bot for bot in bots if bot.from_competition), None)
    if foreign is None or hosting.is_sandbox_chosen:
        return hosting
    logger.info(
        "%s came from a competition, so the bots run in the sandbox. "
        "If you trust its code, you may pass --no-sandbox.",
        foreign.name,
    )
    return hosting.with_sandbox(True)
