"""The command `arena new`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer


def new(
    folder: Annotated[
        Path, typer.Argument(help="A new or empty folder. The bot takes its name.", readable=False)
    ],
    language: Annotated[
        str, typer.Option(help="python, typescript, go, rust, java or cpp.")
    ] = "python",
    game: Annotated[
        str | None,
        typer.Option(help="The game whose view and options the example decodes."),
    ] = None,
) -> None:
    """Start a bot: a project that plays every game, with one function to edit.

    Example: arena new my-bot --language rust
    """
    from arena.devtools import scaffold
    from engine.catalog import parse_board

    example = scaffold.default_game() if game is None else parse_board(game).game
    scaffold.write(folder, language, example)
    # A bare name could be taken for a built-in bot's, or for a flag.
    bot = shlex.quote(str(folder) if folder.is_absolute() else f"./{folder}")
    print(
        f"Wrote a {language} bot. Start at its score function, in "
        f"{folder / scaffold.FILE_TO_EDIT[language]}. Then try:\n"
        f"  arena check {bot}\n"
        f"  arena match {example.id} {bot} random\n"
        f"  arena duel {example.id} {bot} random"
    )
