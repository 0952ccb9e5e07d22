"""What the organiser's commands share: how they find the competition."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from arena.cli.options import RESULTS
from engine.errors import BadInput

if TYPE_CHECKING:
    from arena.competition.registry import Registry
    from arena.competition.rounds import Round

File = Annotated[
    Path | None,
    Argument(metavar="[FILE.toml]", help="The competition file, which names the folder."),
]
Out = Annotated[
    Path | None,
    Option(metavar="DIR", help="The competition's folder.  [default: the file's, or results]"),
]
Target = Annotated[Path, Option("--to", metavar="FOLDER", help="A new or empty folder.")]


def find_folder(file: Path | None, out: Path | None) -> Path:
    from arena.config.competition import read_competition

    if file is None:
        return out or RESULTS
    if file.is_dir():
        raise BadInput(f'"{file}" is a folder. Name the competition file, or use --out.')
    if not file.exists():
        raise BadInput(f'There is no file "{file}". The competition file is the last argument.')
    config = read_competition(file)
    return out or config.out


def open_registry(file: Path | None, out: Path | None, *, create: bool = False) -> "Registry":
    from arena.competition.registry import Registry

    return Registry(find_folder(file, out), create=create)


def rounds_of(registry: "Registry", file: Path | None) -> "list[Round]":
    """Follows the file, or else the copy that was last served."""
    from arena.competition.registry import MetadataKey
    from arena.competition.rounds import load_rounds, rounds_in_file
    from arena.competition.served_file import find_competition
    from arena.config.competition import Competition

    if file is None and registry.get_metadata(MetadataKey.FILE) is None:
        # Teams can be managed before there is a file. They are then in a round with no games.
        return rounds_in_file(Competition.model_construct(games=(), out=registry.folder))
    return load_rounds(find_competition(file, registry.folder)[0], registry)
