"""The command `arena games`."""

from collections.abc import Iterable
from typing import Annotated

from typer import Argument

from arena.cli.console import format_command, info
from engine import openspiel
from engine.catalog import describe_values, find_game, game_ids, parse_board
from engine.errors import ArenaError, BadInput
from engine.game import Board, Game, format_option


def games(
    game: Annotated[
        str | None,
        Argument(metavar="GAME", help="A game's id or folder, or openspiel to list OpenSpiel's."),
    ] = None,
) -> None:
    """List the games, or show one with its options and built-in bots.

    Example: arena games
    """
    if game is None:
        _list(game_ids())
        print(f"OpenSpiel's games: {format_command('games', 'openspiel')}")
    elif game == "openspiel":
        _list(openspiel.game_ids())
    else:
        from arena.programs.games import adopt

        _show(parse_board(adopt(game)), game)


def _list(ids: Iterable[str]) -> None:
    from tabulate import tabulate

    rows = []
    for game_id in ids:
        try:
            game = find_game(game_id)
        except (ArenaError, BadInput) as error:
            info(str(error))
        else:
            rows.append([game.id, game.title, _seats(game)])
    print(tabulate(rows, ["game", "title", "seats"], disable_numparse=True))
    print(f"\nMore about one game: {format_command('games', rows[0][0])}")


def _show(board: Board, typed: str) -> None:
    from tabulate import tabulate

    from bots import builtin

    game = board.game
    facts = [
        ["seats", _seats(game)],
        ["roles", ", ".join(game.roles)],
        ["ranked by", board.measure],
        ["built-in bots", ", ".join(builtin.names(game.id))],
        ["messages", f"{game.types.DESCRIPTOR.full_name} in {game.types.DESCRIPTOR.file.name}"],
        ["rules version", str(game.rules_version)],
    ]
    print(f"{game.id}: {game.title}\n{game.summary}\n\n{tabulate(facts, tablefmt='plain')}")
    if game.options:
        rows = [
            [
                option.name,
                format_option(option.default),
                describe_values(option),
                f"House rule: {option.help}" if option.house else option.help,
            ]
            for option in game.options
        ]
        headers = ["option", "default", "values", ""]
        print(f"\n{tabulate(rows, headers, disable_numparse=True, maxcolwidths=50)}")
    example = list(game.showcase or [typed])[-1]
    print(f"\nPlay it yourself: {format_command('match', example, 'human', 'random')}")


def _seats(game: Game) -> str:
    if len(game.seats) == 1:
        return str(game.default_seats)
    return f"{game.seats[0]} to {game.seats[-1]} (default {game.default_seats})"
