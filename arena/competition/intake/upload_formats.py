"""Lists the entries of an untrusted tar or zip archive, in one form and with bounded memory."""

import gzip
import io
import stat
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from pathlib import Path
from typing import IO, cast

from arena.competition.errors import TooLarge
from arena.competition.intake.zip_names import ZipNames
from arena.config.units import format_size
from arena.packages.manifest import FILE_NAME
from engine.errors import BadInput

DAMAGED = (
    *(tarfile.TarError, zipfile.BadZipFile, gzip.BadGzipFile, zlib.error),
    *(EOFError, NotImplementedError, OverflowError, ValueError, struct.error),
)
"""What the standard library raises for an archive that it can't read."""

_GZIP, _ZIP = b"\x1f\x8b", (b"PK\x03\x04", b"PK\x05\x06")
_HEADER_ROOM = 64 << 10
_INDEX_ROOM_PER_FILE = 512
_MADE_ON_UNIX, _IS_ENCRYPTED = 3, 0x1
_FILES_TO_SEARCH = 100


class EntryKind(Enum):
    FILE = auto()
    FOLDER = auto()
    LINK = auto()
    SPECIAL = auto()


@dataclass(frozen=True)
class ArchiveEntry:
    name: str
    kind: EntryKind
    size: int
    """The bytes that it unpacks to."""
    mode: int
    open: Callable[[], IO[bytes]]
    """It may be called only before the next entry is asked for."""


def too_large(what: str) -> TooLarge:
    return TooLarge(
        f"The archive is over the limit of {what}. "
        f"Leave out what the bot doesn't need. `arena submit` omits the `ignore` of {FILE_NAME}."
    )


def read_entries(archive: Path, max_files: int) -> Iterator[ArchiveEntry]:
    with archive.open("rb") as packed:
        start = packed.peek(4)
        if start.startswith(_ZIP):
            yield from _zip_entries(archive, max_files)
        else:
            is_gzip = start.startswith(_GZIP)
            yield from _tar_entries(gzip.GzipFile(fileobj=packed) if is_gzip else packed)


class _TarSource(io.RawIOBase):
    """Limits how far tarfile may read, because it would load a header of any size into memory."""

    def __init__(self, source: io.BufferedIOBase) -> None:
        self.until = _HEADER_ROOM
        self.last_read = b""
        self._source = source

    def read(self, size: int = -1) -> bytes:
        if size < 0 or self.tell() + size > self.until:
            raise too_large(f"{format_size(_HEADER_ROOM)} for the header of a file")
        self.last_read = self._source.read(size)
        return self.last_read

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._source.seek(offset, whence)

    def tell(self) -> int:
        return self._source.tell()


def _tar_entries(unzipped: io.BufferedIOBase) -> Iterator[ArchiveEntry]:
    source = _TarSource(unzipped)
    with tarfile.TarFile(fileobj=source, encoding="utf-8", errors="backslashreplace") as tar:
        for entry in tar:
            if entry.size < 0 or tar.offset < entry.offset_data:
                raise tarfile.ReadError("a file has a negative size")
            # Extended headers are unpacked bytes too.
            size = max(entry.size, tar.offset - entry.offset_data - tarfile.BLOCKSIZE)
            size += sum(len(key) + len(value) for key, value in entry.pax_headers.items())
            entry.pax_headers = {}
            source.until = tar.offset + _HEADER_ROOM
            opener = cast(Callable[[], IO[bytes]], partial(tar.extractfile, entry))
            yield ArchiveEntry(entry.name, _tar_kind(entry), size, entry.mode, opener)
    # tarfile stops silently at a header that is missing or damaged. A whole archive ends in zeros.
    if source.last_read != bytes(tarfile.BLOCKSIZE):
        raise tarfile.ReadError("it is cut short")
    unzipped.read(_HEADER_ROOM)  # gzip tests its checksum when it reaches the end.


def _tar_kind(entry: tarfile.TarInfo) -> EntryKind:
    if entry.issym() or entry.islnk():
        return EntryKind.LINK
    if not (entry.isfile() or entry.isdir()) or entry.issparse():
        return EntryKind.SPECIAL
    return EntryKind.FOLDER if entry.isdir() else EntryKind.FILE


class _ZipSource(io.FileIO):
    """Limits one read, because zipfile would load an index of any size into memory."""

    def __init__(self, path: Path, max_files: int) -> None:
        super().__init__(path)
        self._max_files = max_files

    def read(self, size: int | None = -1) -> bytes:
        if size and size > 2 * _HEADER_ROOM + _INDEX_ROOM_PER_FILE * self._max_files:
            raise too_large(f"{self._max_files:,} files and folders")
        return super().read(size)


def _zip_entries(archive: Path, max_files: int) -> Iterator[ArchiveEntry]:
    with _ZipSource(archive, max_files) as source, zipfile.ZipFile(source) as packed:
        for entry in packed.infolist():
            _check_readable(entry, archive.stat().st_size)
        names = ZipNames(_starts_of_files(packed))
        for entry in packed.infolist():
            name, mode = names.of(entry), entry.external_attr >> 16
            if entry.create_system != _MADE_ON_UNIX:
                name, mode = name.replace("\\", "/"), 0  # PowerShell writes backslashes.
            opener = partial(packed.open, entry)
            yield ArchiveEntry(name, _zip_kind(name, mode), entry.file_size, mode, opener)


def _check_readable(entry: zipfile.ZipInfo, archive_size: int) -> None:
    if not 0 <= entry.header_offset < archive_size:
        raise zipfile.BadZipFile("a file lies outside the archive")
    # zipfile bounds its memory only for these two methods.
    is_plain = entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
    if entry.flag_bits & _IS_ENCRYPTED or not is_plain:
        raise BadInput(
            f"{entry.filename[:100]!a} has a password or an unusual compression. "
            "Make the zip file again, with the default settings and no password."
        )


def _starts_of_files(packed: zipfile.ZipFile) -> Iterator[bytes]:
    """Reads the files that are nearest to the top, where a bot's own code is."""
    by_depth = sorted(packed.infolist(), key=lambda entry: entry.filename.count("/"))
    for entry in by_depth[:_FILES_TO_SEARCH]:
        with packed.open(entry) as file:
            yield file.read(_HEADER_ROOM)


def _zip_kind(name: str, mode: int) -> EntryKind:
    if stat.S_ISLNK(mode):
        return EntryKind.LINK
    if stat.S_IFMT(mode) not in (0, stat.S_IFREG, stat.S_IFDIR):
        return EntryKind.SPECIAL
    return EntryKind.FOLDER if name.endswith("/") else EntryKind.FILE
