"""The command `arena new`."""

import shlex
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from engine.errors import BadInput
from engine.program.game import ProgramGame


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
        str | None,
        typer.Option(
            help="For a bot: python (the default), typescript, go, rust, java, cpp or c. For a "
            "game that is a program: cpp, java or python. Without it, a game is a Python package."
        ),
    ] = None,
    protocol: Annotated[
        str | None,
        typer.Option(
            help="How the bot talks: grpc (the default, except in C), or lines, which needs only "
            "the language's compiler."
        ),
    ] = None,
    game: Annotated[
        str | None,
        typer.Option(help="The game whose view and options the bot's example code reads."),
    ] = None,
) -> None:
    """Start a bot or a game, as a small project that already works.

    Example: arena new my-bot --language rust
    """
    if kind is ProjectKind.BOT:
        _new_bot(folder, "python" if language is None else language, game, protocol)
    elif protocol is not None:
        raise BadInput("--protocol is only for a bot. Leave it out.")
    elif game is not None:
        raise BadInput("--game is only for a bot. A game is named after its folder.")
    elif language is not None:
        _new_program(folder, language)
    else:
        _new_game(folder)


def _new_bot(folder: Path, language: str, game: str | None, protocol: str | None) -> None:
    from arena.devtools import scaffold
    from arena.programs.games import adopt
    from engine.catalog import parse_board

    example = scaffold.default_game() if game is None else parse_board(adopt(game)).game
    source = scaffold.write(folder, language, example, protocol)
    bot = _as_argument(folder)
    is_program = game is not None and isinstance(example, ProgramGame)
    board = shlex.quote(str(game)) if is_program else example.id
    print(
        f"Wrote a bot. Start at its score function, in {source}. Then try:\n"
        f"  arena check {bot}{f' --game {board}' if is_program else ''}\n"
        f"  arena match {board} {bot} random\n"
        f"  arena duel {board} {bot} random"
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


def _new_program(folder: Path, language: str) -> None:
    from arena.devtools import scaffold_program

    game_id = scaffold_program.write(folder, language)
    game, bot = _as_argument(folder), _as_argument(folder / "bot")
    print(
        f"Wrote the game {game_id}, with a bot. Its rules are in "
        f"{folder / scaffold_program.LANGUAGES[language].edit}. Try it:\n"
        f"  arena check {game}\n"
        f"  arena match {game} human {bot}\n"
        f"  arena run --game {game} --bot {bot} --matches 100"
    )


def _as_argument(folder: Path) -> str:
    """Starts with `./`, because a bare name could be a built-in bot, a package or a flag."""
    return shlex.quote(str(folder) if folder.is_absolute() else f"./{folder}")
