"""Copies, measures and removes folders whose content a bot chose, never following its links."""

import filecmp
import os
import shutil
import stat
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_BLOCK = 4096


def walk(folder: Path) -> Iterator[tuple[str, os.stat_result]]:
    """Yields each entry with its relative path, a folder before its content. Entries may vanish."""
    waiting = [""]
    while waiting:
        inner = waiting.pop()
        with suppress(FileNotFoundError, NotADirectoryError), os.scandir(folder / inner) as entries:
            for entry in entries:
                try:
                    status = entry.stat(follow_symlinks=False)
                except FileNotFoundError:
                    continue
                name = os.path.join(inner, entry.name)
                yield name, status
                if stat.S_ISDIR(status.st_mode):
                    waiting.append(name)


def size_of(folder: Path) -> int:
    """Returns the bytes that it uses. A sparse file counts with its full size."""
    return sum(
        max(status.st_size, getattr(status, "st_blocks", 0) * 512, _BLOCK)
        for _, status in walk(folder)
    )


def remove(path: Path) -> None:
    """Removes whatever is there, if it can. Nothing may be writing to it."""
    with suppress(OSError):
        path.unlink()
    with suppress(RecursionError):
        shutil.rmtree(path, ignore_errors=True)
    if not os.path.lexists(path) or path.is_symlink():
        return
    # What is left is read-only, as Go's modules are, or nested deeper than Python can follow.
    with suppress(OSError):
        if os.name == "posix":
            for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
                tools = {"PATH": os.environ.get("PATH") or os.defpath}
                subprocess.run([*command, path.absolute()], env=tools, stderr=subprocess.DEVNULL)
        else:
            for name, _ in walk(path):
                (path / name).chmod(stat.S_IRWXU)
            shutil.rmtree(path)


def clear_way(folder: Path, name: str) -> Path:
    """Returns the path of `name`, after making each parent a real folder and not a link."""
    *steps, last = Path(name).parts
    for step in steps:
        folder /= step
        if folder.is_symlink() or not folder.is_dir():
            remove(folder)
            folder.mkdir()
    return folder / last


def update(source: Path, folder: Path, name: str) -> None:
    """Copies a file in if its content differs, because build tools rebuild files with new times."""
    target = clear_way(folder, name)
    if target.is_symlink() or not target.is_file() or not _same_content(source, target):
        remove(target)
        shutil.copyfile(source, target)
    target.chmod(source.stat().st_mode & 0o755 | 0o600)


def snapshot(source: Path, target: Path, earlier: Path | None) -> None:
    """Copies a folder, sharing with an earlier snapshot the files that have not changed since."""
    target.mkdir()
    shared = dict(walk(earlier)) if earlier else {}
    for name, status in walk(source):
        if stat.S_ISDIR(status.st_mode):
            (target / name).mkdir()
        elif stat.S_ISLNK(status.st_mode):
            (target / name).symlink_to(os.readlink(source / name))
        elif stat.S_ISREG(status.st_mode):
            if earlier and name in shared and _stamp(shared[name]) == _stamp(status):
                with suppress(OSError):
                    (target / name).hardlink_to(earlier / name)
                    continue
            shutil.copyfile(source / name, target / name)
            (target / name).chmod(status.st_mode & 0o755)
            os.utime(target / name, ns=(status.st_atime_ns, status.st_mtime_ns))


def _stamp(status: os.stat_result) -> tuple[int, ...]:
    return stat.S_IFMT(status.st_mode), status.st_mode & 0o755, status.st_size, status.st_mtime_ns


def _same_content(one: Path, other: Path) -> bool:
    filecmp.clear_cache()  # It remembers by path and time, and archives give all files one time.
    return filecmp.cmp(one, other, shallow=False)
