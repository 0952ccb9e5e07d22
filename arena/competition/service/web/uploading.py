"""Turns the file that a browser has sent into the archive that `Operations.submit` takes."""

import asyncio
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path, PureWindowsPath
from typing import IO

from starlette.datastructures import UploadFile

from arena.packages.archive import ArchiveStore
from arena.packages.manifest import check_name
from arena.packages.resolve import pack_script
from engine.errors import BadInput

_CHUNK = 1 << 20


def name_of(file: object) -> str:
    """The file's name without its folder, which some browsers send with either kind of slash."""
    return PureWindowsPath(file.filename or "").name if isinstance(file, UploadFile) else ""


@asynccontextmanager
async def as_archive(file: object) -> AsyncIterator[tuple[int, AsyncIterator[bytes]]]:
    """Gives the archive's size and its bytes. A .py file is packed as `arena submit` packs it."""
    if not isinstance(file, UploadFile) or not file.filename:
        raise BadInput("No file was sent. Choose your bot's .py, zip or tar file.")
    if not file.size:
        raise BadInput("The file is empty. Save it, and send it again.")
    name = PureWindowsPath(name_of(file))
    if name.suffix.lower() != ".py":
        yield file.size, _chunks(file.file)
        return
    try:
        script = check_name(name.stem) + ".py"
    except ValueError as error:
        raise BadInput(f"{error}. Rename the file.") from None
    with tempfile.TemporaryDirectory() as scratch:
        archives = ArchiveStore(Path(scratch))
        package = await asyncio.to_thread(pack_script, archives, script, await file.read())
        with archives.path(package).open("rb") as archive:
            yield archives.path(package).stat().st_size, _chunks(archive)


async def _chunks(file: IO[bytes]) -> AsyncIterator[bytes]:
    while chunk := await asyncio.to_thread(file.read, _CHUNK):
        yield chunk
