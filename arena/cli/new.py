"""The command `arena new`."""

import shlex
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from engine.errors import BadInput


class ProjectKind(StrEnum):
    BOT = "bot"
    GAME = "game"


def new(
    folder: Annotated[
        Path,
        typer.Argument(
            help="A new or empty folder. The bot or game is named after it.", readable=False
        ),
    ],
    kind: Annotated[ProjectKind, typer.Option(help="What to start.")] = ProjectKind.BOT,
    language: Annotated[
        str, typer.Option(help="The bot's language: python, typescript, go, rust, java or cpp.")
    ] = "python",
    game: Annotated[
        str | None,
        typer.Option(help="The game whose view and options the bot's example code reads."),
    ] = None,
) -> None:
    """Start a bot or a game, as a small project that already works.

    Example: arena new my-bot --language rust
    """
    if kind is ProjectKind.BOT:
        _new_bot(folder, language, game)
    elif language != "python" or game is not None:
        raise BadInput(
            "--language and --game are only for a bot. A game is written in Python, and is named "
            "after its folder."
        )
    else:
        _new_game(folder)


def _new_bot(folder: Path, language: str, game: str | None) -> None:
    from arena.devtools import scaffold
    from engine.catalog import parse_board

    example = scaffold.default_game() if game is None else parse_board(game).game
    scaffold.write(folder, language, example)
    bot = _as_argument(folder)
    print(
        f"Wrote a {language} bot. Start at its score function, in "
        f"{folder / scaffold.FILE_TO_EDIT[language]}. Then try:\n"
        f"  arena check {bot}\n"
        f"  arena match {example.id} {bot} random\n"
        f"  arena duel {example.id} {bot} random"
    )


def _new_game(folder: Path) -> None:
    from arena.devtools import scaffold_game

    game_id = scaffold_game.write(folder)
    print(
        f"Wrote the game {game_id}. Its rules are in "
        f"{folder / scaffold_game.package_name(game_id) / 'rules.py'}. Install it and try it:\n"
        f"  pip install -e {_as_argument(folder)}\n"
        f"  python -m engine.conformance {game_id}\n"
        f"  arena match {game_id} human search\n"
        f"  arena run --game {game_id}"
    )


def _as_argument(folder: Path) -> str:
    """Starts with `./`, because a bare name could be a built-in bot, a package or a flag."""
    return shlex.quote(str(folder) if folder.is_absolute() else f"./{folder}")
