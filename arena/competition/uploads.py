"""Turns an untrusted archive into a version of a bot, or refuses it."""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from arena.competition.upload_formats import (
    DAMAGED,
    ArchiveEntry,
    EntryKind,
    read_entries,
    too_large,
)
from arena.config.competition import TeamLimits
from arena.config.units import format_size
from arena.packages.archive import ArchiveStore
from arena.packages.manifest import FILE_NAME
from arena.packages.version import BotVersion
from engine.errors import BadInput

_MAX_DEPTH = 40
_MAX_PATH = 1024
_CLASHES = (errno.EEXIST, errno.ENOTDIR, errno.EISDIR, errno.ENAMETOOLONG, errno.EILSEQ)


def repack(archive: Path, archives: ArchiveStore, limits: TeamLimits) -> BotVersion:
    """Packs the files in the way that a folder is packed, so the same files are the same version.

    Nothing is unpacked until the whole archive has been checked. The files go beside the archive.
    """
    with tempfile.TemporaryDirectory(dir=archive.parent) as scratch:
        try:
            folder = scratch / _bot_folder([name for name, _ in _files(archive, limits)])
            for name, entry in _files(archive, limits):
                _write(Path(scratch), name, entry)
        except BadInput:
            raise
        except DAMAGED as error:
            raise BadInput(
                f"The upload is not a zip, tar or .tar.gz archive, or it is damaged: {error}."
            ) from None
        try:
            return archives.add_folder(Path(folder))
        except BadInput as error:
            raise BadInput(str(error).replace(f"{folder}{os.sep}", "")) from None


def _bot_folder(names: Sequence[PurePosixPath]) -> PurePosixPath:
    """Finds the folder that has the manifest: the archive's top, or one that holds all its files.

    Hidden files don't count, because macOS puts some beside the folder.
    """
    manifests = (name for name in names if name.name == FILE_NAME)
    manifest = min(manifests, key=lambda name: len(name.parts), default=None)
    if manifest is None:
        raise BadInput(
            f"The archive has no {FILE_NAME}. Pack the bot's whole folder. "
            "If the bot is one .py file, send that file as it is."
        )
    for name in names:
        if not name.is_relative_to(manifest.parent) and not name.name.startswith("."):
            raise BadInput(
                f"The archive has no {FILE_NAME} at its top, and {str(name)[:100]!a} is outside "
                f"the folder {str(manifest.parent)[:100]!a}. Pack only the bot's folder."
            )
    return manifest.parent


def _files(archive: Path, limits: TeamLimits) -> Iterator[tuple[PurePosixPath, ArchiveEntry]]:
    size, paths = 0, set[PurePosixPath]()
    for count, entry in enumerate(read_entries(archive, limits.files), 1):
        name = _checked(entry)
        paths.update([name, *name.parents])
        if max(count, len(paths)) - 1 > limits.files:  # The top folder is not counted.
            raise too_large(f"{limits.files:,} files and folders")
        size += entry.size
        if size > limits.unpacked_size:
            raise too_large(f"{format_size(limits.unpacked_size)} unpacked")
        if entry.kind is EntryKind.FILE:
            yield name, entry


def _checked(entry: ArchiveEntry) -> PurePosixPath:
    name = PurePosixPath(entry.name)
    if name.is_absolute() or ".." in name.parts:
        problem = "a path that leaves the bot's folder"
    elif len(entry.name) > _MAX_PATH or len(name.parts) > _MAX_DEPTH:
        problem = f"a path of over {_MAX_PATH:,} characters or {_MAX_DEPTH} levels"
    elif entry.kind is EntryKind.LINK:
        problem = "a link"
    elif entry.kind is EntryKind.SPECIAL:
        problem = "a device or another special file"
    else:
        return name
    raise BadInput(
        f"The archive holds {problem}: {entry.name[:100]!a}. "
        "It may hold only plain files and folders, by paths within the bot's folder."
    )


def _write(folder: Path, name: PurePosixPath, entry: ArchiveEntry) -> None:
    target = folder / name
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("xb") as file, entry.open() as source:
            shutil.copyfileobj(source, file)
    except OSError as error:
        if error.errno not in _CLASHES:
            raise
        raise BadInput(f"Cannot unpack {str(name)[:100]!a}: {error.strerror}. Rename it.") from None
    target.chmod(0o755 if entry.mode & 0o100 else 0o644)
