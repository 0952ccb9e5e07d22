"""Turns an untrusted archive into a version of a bot, or refuses it."""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from unicodedata import normalize

from arena.competition.intake.upload_formats import (
    DAMAGED,
    ArchiveEntry,
    EntryKind,
    read_entries,
    too_large,
)
from arena.config.service import TeamLimits
from arena.config.toml import read_toml
from arena.config.units import format_size
from arena.packages.archive import ArchiveStore
from arena.packages.files import parts_of_bot
from arena.packages.manifest import FILE_NAME, Manifest
from arena.packages.version import BotVersion
from engine.errors import BadInput

_MAX_DEPTH = 40
_MAX_PATH = 1024
_FINDER_METADATA = "__MACOSX"
_NOT_PLAIN = {EntryKind.LINK: "a link", EntryKind.SPECIAL: "a device or another special file"}
_CLASHES = (errno.EEXIST, errno.ENOTDIR, errno.EISDIR, errno.ENAMETOOLONG, errno.EILSEQ)


def repack(archive: Path, archives: ArchiveStore, limits: TeamLimits) -> BotVersion:
    """Packs the files in the way that a folder is packed, so the same files are the same version.

    Nothing is unpacked until the whole archive has been read. The files go beside the archive.
    """
    with tempfile.TemporaryDirectory(dir=archive.parent) as scratch:
        top, kinds = _unpack(archive, Path(scratch), limits)
        folder = Path(scratch, top)
        try:
            manifest = read_toml(folder / FILE_NAME, Manifest)
            for name in parts_of_bot((n for n in kinds if kinds[n] in _NOT_PLAIN), manifest):
                raise _not_plain(_NOT_PLAIN[kinds[name]], str(top / name))
            # Windows can't mark a file as a program.
            for program in (*manifest.fetch[:1], *manifest.build[:1], manifest.run[0]):
                if "/" in program and kinds.get(PurePosixPath(program)) is EntryKind.FILE:
                    (folder / program).chmod(0o755)
            return archives.add_folder(folder)
        except BadInput as error:
            raise BadInput(str(error).replace(f"{folder}{os.sep}", "")) from None


def _unpack(
    archive: Path, scratch: Path, limits: TeamLimits
) -> tuple[PurePosixPath, dict[PurePosixPath, EntryKind]]:
    """Writes only the plain files. Returns the bot's folder, and all that is listed in it."""
    try:
        kinds = [(name, entry.kind) for name, entry in _entries(archive, limits)]
        top = _bot_folder([name for name, kind in kinds if kind is EntryKind.FILE])
        for name, entry in _entries(archive, limits):
            if entry.kind is EntryKind.FILE:
                _write(scratch, name, entry)
    except BadInput:
        raise
    except DAMAGED as error:
        raise BadInput(
            f"The upload is not a zip, tar or .tar.gz archive, or it is damaged: {error}."
        ) from None
    return top, {name.relative_to(top): kind for name, kind in kinds if name.is_relative_to(top)}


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
        is_hidden = any(part.startswith(".") for part in name.parts)
        if not name.is_relative_to(manifest.parent) and not is_hidden:
            raise BadInput(
                f"The archive has no {FILE_NAME} at its top, and {str(name)[:100]!a} is outside "
                f"the folder {str(manifest.parent)[:100]!a}. Pack only the bot's folder."
            )
    return manifest.parent


def _entries(archive: Path, limits: TeamLimits) -> Iterator[tuple[PurePosixPath, ArchiveEntry]]:
    size, paths = 0, set[PurePosixPath]()
    for count, entry in enumerate(read_entries(archive, limits.files), 1):
        name = _checked(entry.name)
        paths.update([name, *name.parents])
        if max(count, len(paths)) - 1 > limits.files:  # The top folder is not counted.
            raise too_large(f"{limits.files:,} files and folders")
        size += entry.size
        if size > limits.unpacked_size:
            raise too_large(f"{format_size(limits.unpacked_size)} unpacked")
        if _FINDER_METADATA not in name.parts:
            yield name, entry


def _checked(written: str) -> PurePosixPath:
    # macOS stores "é" as two characters, and finds the file under either spelling. Linux doesn't.
    name = PurePosixPath(normalize("NFC", written[: _MAX_PATH + 1]))
    if name.is_absolute() or ".." in name.parts:
        raise _not_plain("a path that leaves the bot's folder", written)
    if len(written) > _MAX_PATH or len(name.parts) > _MAX_DEPTH:
        raise _not_plain(f"a path of over {_MAX_PATH:,} characters or {_MAX_DEPTH} levels", written)
    return name


def _not_plain(problem: str, name: str) -> BadInput:
    return BadInput(
        f"The archive holds {problem}: {name[:100]!a}. "
        "A bot may have only plain files and folders, by paths within its folder."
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
