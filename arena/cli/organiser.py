"""What the organiser's commands share: how they find the competition."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from arena.cli.options import settings_from_flags
from engine.errors import BadInput

if TYPE_CHECKING:
    from arena.competition.organiser import Organiser

File = Annotated[
    Path | None,
    Argument(metavar="[FILE.toml]", help="The competition file, which names the folder."),
]
Out = Annotated[
    Path | None,
    Option(metavar="DIR", help="The competition's folder.  [default: the file's, or results]"),
]
Target = Annotated[Path, Option("--to", metavar="FOLDER", help="A new or empty folder.")]
RoundName = Annotated[
    str | None, Option("--round", metavar="NAME", help="A round's name, or its number.")
]


def open_organiser(
    file: Path | None, out: Path | None, *, create: bool = False, only_reads: bool = False
) -> "Organiser":
    from arena.competition.organiser import Organiser

    return Organiser.open(checked_file(file), out, create=create, only_reads=only_reads)


def with_workers(
    organiser: "Organiser", workers: int | None, ray_address: str | None
) -> "Organiser":
    """Lets the flags override the competition file."""
    from arena.config.settings import RunSettings

    flags = settings_from_flags(RunSettings, workers=workers, ray_address=ray_address)
    given = flags.model_dump(include=flags.model_fields_set - {"hosting"})
    return type(organiser)(organiser.registry, organiser.config.model_copy(update=given))


def checked_file(file: Path | None) -> Path | None:
    if file and file.is_dir():
        raise BadInput(f'"{file}" is a folder. Name the competition file, or use --out.')
    if file and not file.exists():
        raise BadInput(f'There is no file "{file}". The competition file is the last argument.')
    return file
