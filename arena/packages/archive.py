"""Stores the files of bots as tar archives, each named by the hash of its contents."""

import io
import os
import shutil
import tarfile
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from hashlib import blake2b
from pathlib import Path
from typing import IO

from arena.config.limits import MAX_BOT_BYTES, MAX_BOT_FILES
from arena.config.toml import parse_toml, read_toml
from arena.config.units import format_size
from arena.packages.files import bot_files
from arena.packages.manifest import FILE_NAME, Manifest
from arena.packages.version import BotVersion, Packed
from engine.errors import BadInput


class ArchiveStore:
    """A folder of archives. An archive is written atomically, and never changes."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path(self, package: Packed) -> Path:
        return self.path_of(package.files)

    def path_of(self, files: str) -> Path:
        return self.folder / f"{files}.tar"

    def add_folder(self, folder: Path, manifest: Manifest | None = None) -> BotVersion:
        """Packs what the manifest describes. By default that is the folder's bot.toml."""
        manifest = manifest or read_toml(folder / FILE_NAME, Manifest)
        env_files: list[str] = []
        try:
            files = _within_limits(bot_files(folder, manifest, env_files.append), folder)
        except OSError as error:
            raise BadInput(f'Cannot read "{error.filename}": {error.strerror}.') from None
        return replace(self._add(manifest, files), env_files=tuple(env_files))

    def add_files(self, files: Mapping[str, Path | bytes]) -> BotVersion:
        """Packs a bot that has no folder of its own."""
        with _opened(files[FILE_NAME]) as file:
            manifest = parse_toml(file.read(), Manifest, FILE_NAME)
        return self._add(manifest, sorted(files.items()))

    def copy_from(self, other: "ArchiveStore", package: Packed) -> None:
        self.copy_file(other.path(package), package)

    def copy_file(self, archive: Path, package: Packed) -> None:
        if not self.path(package).exists():
            with archive.open("rb") as source, self._draft() as draft:
                shutil.copyfileobj(source, draft)
                self._commit(draft, package)

    def _add(self, manifest: Manifest, files: Iterable[tuple[str, Path | bytes]]) -> BotVersion:
        digest = blake2b(digest_size=16)
        with self._draft() as draft:
            with tarfile.open(fileobj=draft, mode="w") as tar:
                for name, content in files:
                    with _opened(content) as file:
                        entry = tarfile.TarInfo(name)
                        entry.size = file.seek(0, os.SEEK_END)
                        entry.mode = 0o755 if _is_executable(content) else 0o644
                        digest.update(os.fsencode(f"{name}\0{entry.mode}\0{entry.size}\0"))
                        file.seek(0)
                        tar.addfile(entry, _Hashing(file, digest))
            package = BotVersion(manifest.name, manifest, digest.hexdigest())
            self._commit(draft, package)
        return package

    @contextmanager
    def _draft(self) -> Iterator[IO[bytes]]:
        self.folder.mkdir(parents=True, exist_ok=True)
        with (
            tempfile.TemporaryDirectory(dir=self.folder, prefix=".draft-") as scratch,
            Path(scratch, "archive").open("wb") as draft,
        ):
            yield draft

    def _commit(self, draft: IO[bytes], package: Packed) -> None:
        draft.flush()
        os.fsync(draft.fileno())
        draft.close()
        os.replace(draft.name, self.path(package))


class _Hashing:
    """Hashes the bytes as they are packed, because the author may save the file meanwhile."""

    def __init__(self, file: IO[bytes], digest: blake2b) -> None:
        self._file = file
        self._digest = digest

    def read(self, size: int = -1) -> bytes:
        data = self._file.read(size)
        self._digest.update(data)
        return data


def _opened(content: Path | bytes) -> IO[bytes]:
    if isinstance(content, bytes):
        return io.BytesIO(content)
    try:
        return content.open("rb")
    except OSError as error:
        raise BadInput(f'Cannot read "{content}": {error.strerror}.') from None


def _is_executable(content: Path | bytes) -> bool:
    return isinstance(content, Path) and bool(content.stat().st_mode & 0o100)


def _within_limits(files: Iterable[tuple[str, Path]], folder: Path) -> list[tuple[str, Path]]:
    listed, size = [], 0
    for name, path in files:
        listed.append((name, path))
        size += path.stat().st_size
        if len(listed) > MAX_BOT_FILES or size > MAX_BOT_BYTES:
            raise BadInput(
                f'The bot in "{folder}" is over the limit of {MAX_BOT_FILES:,} files or '
                f"{format_size(MAX_BOT_BYTES)}. "
                f"Add what it doesn't need to `ignore` in {FILE_NAME}."
            )
    return listed


def unpack(archive: Path, folder: Path, skip: Callable[[str], bool] = lambda name: False) -> None:
    """Writes the files of a bot's archive into the folder."""
    with tarfile.open(archive) as tar:
        for entry in (entry for entry in tar if not skip(entry.name)):
            target = folder / entry.name
            source = tar.extractfile(entry) if entry.isfile() else None
            if source is None or not target.resolve().is_relative_to(folder.resolve()):
                raise BadInput(f'"{archive}" is not the archive of a bot: it holds {entry.name!r}.')
            target.parent.mkdir(parents=True, exist_ok=True)
            with target.open("wb") as file:
                shutil.copyfileobj(source, file)
            target.chmod(0o755 if entry.mode & 0o100 else 0o644)
