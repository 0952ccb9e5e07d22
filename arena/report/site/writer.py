"""Writes a site to a folder. It changes only the files that it or an earlier site wrote."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from engine.errors import BadInput
from leaderboards.site import paths

_LIST = ".arena-site"
"""Marks a folder as a site of ours, and lists the files that were written there."""
_IGNORED = {".DS_Store"}


def check_site_folder(folder: Path) -> None:
    if not folder.exists() or (folder / _LIST).is_file():
        return
    if not folder.is_dir() or {path.name for path in folder.iterdir()} - _IGNORED:
        raise BadInput(
            f'"{folder}" holds files that are not part of a report. '
            "Name a new or empty folder, as in: arena report --site FOLDER"
        )


def replace_site(folder: Path, files: Mapping[str, bytes]) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        earlier = _listed(folder)
        # Files are listed before they are written, so an interruption leaves none unlisted.
        _list(folder, {*earlier, *files})
        for path, content in files.items():
            write_atomically(folder / path, content)
        for path in earlier - files.keys():
            (folder / path).unlink(missing_ok=True)
        _list(folder, files)
    except (PermissionError, NotADirectoryError, FileExistsError) as error:
        raise BadInput(
            f'Cannot write to "{folder}": {error.strerror}. '
            "Name another folder, as in: arena report --site FOLDER"
        ) from None


def read_site(folder: Path) -> dict[str, bytes]:
    """Returns the files of the site in this folder. There are none if it holds no site."""
    return {
        path: (folder / path).read_bytes() for path in _listed(folder) if (folder / path).exists()
    }


def remove_site(folder: Path) -> None:
    """Removes the site in this folder, if it has one, and the folders that are then empty."""
    if written := _listed(folder):
        replace_site(folder, {})
        (folder / _LIST).unlink()
        for emptied in sorted(
            {folder, *((folder / path).parent for path in written)}, reverse=True
        ):
            with suppress(OSError):
                emptied.rmdir()


def _listed(folder: Path) -> set[str]:
    if not (folder / _LIST).exists():
        return set()
    return set(filter(paths.ANY.fullmatch, (folder / _LIST).read_text("ascii", "replace").split()))


def _list(folder: Path, written: Iterable[str]) -> None:
    write_atomically(folder / _LIST, "".join(f"{path}\n" for path in sorted(written)).encode())


def write_atomically(path: Path, content: bytes) -> None:
    """Replaces a file in one step, so that a web server never sends half of it."""
    path.parent.mkdir(exist_ok=True)
    draft = path.with_name(".arena-draft")
    draft.write_bytes(content)
    draft.replace(path)
