"""Turns an untrusted archive into a version of a bot, or refuses it."""

import errno
import gzip
import io
import os
import shutil
import tarfile
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from arena.competition.errors import TooLarge
from arena.config.competition import TeamLimits
from arena.config.units import format_size
from arena.packages.archive import ArchiveStore
from arena.packages.manifest import FILE_NAME
from arena.packages.version import BotVersion
from engine.errors import BadInput

_MAX_DEPTH = 40
_MAX_PATH = 1024
_HEADER_ROOM = 64 << 10
_GZIP = b"\x1f\x8b"
_CLASHES = (errno.EEXIST, errno.ENOTDIR, errno.EISDIR, errno.ENAMETOOLONG, errno.EILSEQ)
_TRIM = f"Add what the bot doesn't need to `ignore` in {FILE_NAME}."


def too_large(what: str) -> TooLarge:
    return TooLarge(f"The archive is over the limit of {what}. {_TRIM}")


def repack(archive: Path, archives: ArchiveStore, limits: TeamLimits) -> BotVersion:
    """Packs the files in the way that a folder is packed, so the same files are the same version.

    Nothing is unpacked until the whole archive has been checked. The files go beside the archive.
    """
    with tempfile.TemporaryDirectory(dir=archive.parent) as scratch:
        folder = Path(scratch)
        try:
            if FILE_NAME not in {str(name) for name, *_ in _files(archive, limits)}:
                raise BadInput(f"The archive has no {FILE_NAME} at its top. Pack the bot's folder.")
            for name, tar, entry in _files(archive, limits):
                _write(folder, name, tar, entry)
        except BadInput:
            raise
        except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, ValueError) as error:
            raise BadInput(f"The upload is not a tar or .tar.gz archive: {error}.") from None
        try:
            return archives.add_folder(folder)
        except BadInput as error:
            raise BadInput(str(error).replace(f"{folder}{os.sep}", "")) from None


class _LimitedReader(io.RawIOBase):
    """Limits how far tarfile may read, because it would load a header of any size into memory."""

    def __init__(self, source: io.BufferedIOBase) -> None:
        self.until = _HEADER_ROOM
        self._source = source

    def read(self, size: int = -1) -> bytes:
        if self._source.tell() + size > self.until:
            raise too_large(f"{format_size(_HEADER_ROOM)} for the header of a file")
        return self._source.read(size)


def _files(
    archive: Path, limits: TeamLimits
) -> Iterator[tuple[PurePosixPath, tarfile.TarFile, tarfile.TarInfo]]:
    with archive.open("rb") as packed:
        source = gzip.GzipFile(fileobj=packed) if packed.peek(2).startswith(_GZIP) else packed
        limited, size, paths = _LimitedReader(source), 0, set[PurePosixPath]()
        with tarfile.open(fileobj=limited, mode="r|") as tar:
            for count, entry in enumerate(tar, 1):
                name = _checked(entry)
                paths.update([name, *name.parents])
                if max(count, len(paths)) - 1 > limits.files:  # The top folder is not counted.
                    raise too_large(f"{limits.files:,} files and folders")
                # Extended headers are unpacked bytes too.
                size += entry.size + sum(len(k) + len(v) for k, v in entry.pax_headers.items())
                if size > limits.unpacked_size:
                    raise too_large(f"{format_size(limits.unpacked_size)} unpacked")
                entry.pax_headers = {}
                limited.until = entry.offset_data + entry.size + _HEADER_ROOM
                if entry.isfile():
                    yield name, tar, entry


def _checked(entry: tarfile.TarInfo) -> PurePosixPath:
    name = PurePosixPath(entry.name)
    if name.is_absolute() or ".." in name.parts:
        problem = "a path that leaves the bot's folder"
    elif len(entry.name) > _MAX_PATH or len(name.parts) > _MAX_DEPTH:
        problem = f"a path of over {_MAX_PATH:,} characters or {_MAX_DEPTH} levels"
    elif entry.issym() or entry.islnk():
        problem = "a link"
    elif not (entry.isfile() or entry.isdir()) or entry.issparse() or entry.size < 0:
        problem = "a device or another special file"
    else:
        return name
    raise BadInput(
        f"The archive holds {problem}: {entry.name[:100]!a}. "
        "It may hold only plain files and folders, by paths within the bot's folder."
    )


def _write(folder: Path, name: PurePosixPath, tar: tarfile.TarFile, entry: tarfile.TarInfo) -> None:
    target, source = folder / name, tar.extractfile(entry)
    assert source is not None
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("xb") as file:
            shutil.copyfileobj(source, file)
    except OSError as error:
        if error.errno not in _CLASHES:
            raise
        raise BadInput(f"Cannot unpack {str(name)[:100]!a}: {error.strerror}. Rename it.") from None
    target.chmod(0o755 if entry.mode & 0o100 else 0o644)
