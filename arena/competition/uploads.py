"""Turns an archive from a stranger into a bot's package, or refuses it."""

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

_DEEPEST = 40
_MAX_PATH = 1024
_HEADER_ROOM = 64 << 10
_GZIP = b"\x1f\x8b"
_CLASHES = (errno.EEXIST, errno.ENOTDIR, errno.EISDIR, errno.ENAMETOOLONG, errno.EILSEQ)
_TRIM = f"Add what the bot doesn't need to `ignore` in {FILE_NAME}."


def too_large(what: str) -> TooLarge:
    return TooLarge(f"The archive is over the limit of {what}. {_TRIM}")


def repack(archive: Path, archives: ArchiveStore, allowances: TeamLimits) -> BotVersion:
    """Packs its files as a folder's would be, so that the same files are always one version.

    Nothing is unpacked until the whole archive has passed, and then only beside it.
    """
    with tempfile.TemporaryDirectory(dir=archive.parent) as scratch:
        folder = Path(scratch)
        try:
            if FILE_NAME not in {str(name) for name, *_ in _files(archive, allowances)}:
                raise BadInput(f"The archive has no {FILE_NAME} at its top. Pack the bot's folder.")
            for name, tar, entry in _files(archive, allowances):
                _write(folder, name, tar, entry)
        except BadInput:
            raise
        except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, ValueError) as error:
            raise BadInput(f"The upload is no tar archive, plain or gzipped: {error}.") from None
        try:
            return archives.add_folder(folder)
        except BadInput as error:
            raise BadInput(str(error).replace(f"{folder}{os.sep}", "")) from None


class _Metered(io.RawIOBase):
    """tarfile holds a header in memory however long it claims to be, so reading is rationed."""

    def __init__(self, source: io.BufferedIOBase) -> None:
        self.until = _HEADER_ROOM
        self._source = source

    def read(self, size: int = -1) -> bytes:
        if self._source.tell() + size > self.until:
            raise too_large(f"{format_size(_HEADER_ROOM)} for the header of a file")
        return self._source.read(size)


def _files(
    archive: Path, allowances: TeamLimits
) -> Iterator[tuple[PurePosixPath, tarfile.TarFile, tarfile.TarInfo]]:
    with archive.open("rb") as packed:
        source = gzip.GzipFile(fileobj=packed) if packed.peek(2).startswith(_GZIP) else packed
        metered, size, paths = _Metered(source), 0, set[PurePosixPath]()
        with tarfile.open(fileobj=metered, mode="r|") as tar:
            for count, entry in enumerate(tar, 1):
                name = _checked(entry)
                paths.update([name, *name.parents])
                if max(count, len(paths)) - 1 > allowances.files:  # The top folder is free.
                    raise too_large(f"{allowances.files:,} files and folders")
                # Extended headers are unpacked bytes too.
                size += entry.size + sum(len(k) + len(v) for k, v in entry.pax_headers.items())
                if size > allowances.unpacked_size:
                    raise too_large(f"{format_size(allowances.unpacked_size)} unpacked")
                entry.pax_headers = {}
                metered.until = entry.offset_data + entry.size + _HEADER_ROOM
                if entry.isfile():
                    yield name, tar, entry


def _checked(entry: tarfile.TarInfo) -> PurePosixPath:
    name = PurePosixPath(entry.name)
    if name.is_absolute() or ".." in name.parts:
        problem = "a path that leaves the bot's folder"
    elif len(entry.name) > _MAX_PATH or len(name.parts) > _DEEPEST:
        problem = f"a path of over {_MAX_PATH:,} characters or {_DEEPEST} levels"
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
