"""The command `arena games`."""

from collections.abc import Iterator
from typing import Annotated

from typer import Argument

from arena.cli.console import format_command, info
from engine.catalog import describe_values, find_game, game_ids
from engine.errors import ArenaError
from engine.game import Game, format_option


def games(
    game: Annotated[str | None, Argument(metavar="GAME", help="The id of one game.")] = None,
) -> None:
    """List the games, or show one with its options and built-in bots.

    Example: arena games
    """
    from tabulate import tabulate

    from bots import builtin

    if game is None:
        rows = [[each.id, each.title, _seats(each)] for each in _loadable()]
        print(tabulate(rows, ["game", "title", "seats"], disable_numparse=True))
        print(f"\nMore on one: {format_command('games', rows[0][0])}")
        return
    found = find_game(game.partition(":")[0])
    facts = [
        ["seats", _seats(found)],
        ["roles", ", ".join(found.roles)],
        ["built-in bots", ", ".join(builtin.names(found.id))],
        ["messages", f"{found.types.DESCRIPTOR.full_name} in {found.types.DESCRIPTOR.file.name}"],
        ["rules version", str(found.rules_version)],
    ]
    print(f"{found.id}: {found.title}\n{found.summary}\n\n{tabulate(facts, tablefmt='plain')}")
    if found.options:
        rows = [
            [
                each.name,
                format_option(each.default),
                describe_values(each),
                "House: " * each.house + each.help,
            ]
            for each in found.options
        ]
        headers = ["option", "default", "values", ""]
        print(f"\n{tabulate(rows, headers, disable_numparse=True, maxcolwidths=50)}")
    board = list(found.showcase or [found.id])[-1]
    print(f"\nPlay it yourself: {format_command('match', board, 'human', 'random')}")


def _loadable() -> Iterator[Game]:
    for game_id in game_ids():
        try:
            yield find_game(game_id)
        except ArenaError as error:
            info(str(error))


def _seats(game: Game) -> str:
    if len(game.seats) == 1:
        return str(game.default_seats)
    return f"{game.seats[0]} to {game.seats[-1]} (default {game.default_seats})"
