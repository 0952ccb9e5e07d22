"""Works out which bots play which boards, and refuses a tournament that makes no sense."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from arena.config.tournament import MAX_MATCHES, BotEntry, ScheduleName, Tournament
from arena.packages.resolve import BotResolver, set_params
from arena.packages.variables import set_variables
from arena.packages.version import BotVersion
from arena.programs.games import open_boards
from bots import builtin
from engine.catalog import board_name, find_game, game_ids, is_installed, parse_board
from engine.errors import BadInput, unknown_name_error
from engine.game import Board, Defaults

_DEFAULT_MATCHES = 1000
"""For a board whose game suggests no number."""
_SECOND_RANDOM = "random-2"
"""A copy of `random`, which is its opponent if no bot is given and a game has no other built-in."""
_BRACKET_KEYS = {
    "elimination": [ScheduleName.KNOCKOUT],
    "swiss_rounds": [ScheduleName.SWISS],
    **{
        key: [ScheduleName.KNOCKOUT, ScheduleName.SWISS]
        for key in ("best_of", "top", "hidden", "ratings")
    },
}
"""The schedules that use each of these keys."""

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class BoardPlan:
    """One board of a tournament."""

    board: Board
    bots: Sequence[BotVersion]
    matches: int
    challengers: frozenset[str] = frozenset()
    """The keys of the bots that run a gauntlet."""
    seeds: Sequence[str] | None = None
    """The keys of the bots from the best down, if a bracket's seeds are known already."""


def pack_entries(
    resolver: BotResolver, entries: Sequence[BotEntry], file: Path | None
) -> list[BotVersion]:
    """Packs the bots. Their paths start from the file's folder, or else from the working folder."""
    packed = {}
    # NAME@previous depends on the bot as it is now, so that bot is packed first.
    for number, entry in sorted(enumerate(entries, 1), key=lambda e: "@previous" in e[1].bot):
        try:
            package = resolver.pack(
                entry.bot, name=entry.name, base=file.parent if file else Path()
            )
            packed[number] = set_variables(set_params(package, entry.params), entry.env)
        except BadInput as error:
            raise BadInput(f"{file}: [[bots]] {number}: {error}" if file else str(error)) from None
    return [packed[number] for number in sorted(packed)]


def plan_boards(
    config: Tournament,
    given: Sequence[BotVersion],
    resolver: BotResolver,
    params: Sequence[str],
    variables: Sequence[str],
    defaults: Defaults,
) -> list[BoardPlan]:
    _check_schedule(config)
    named = config.games or [board.name for board in boards_for(given)]
    boards = open_boards(named, config.hosting, defaults)
    opponents = []
    if len(given) < 2:
        names = dict.fromkeys(name for board in boards for name in _opponents(board))
        taken = {package.name for package in given}
        # A lone bot that has a built-in's name still meets that built-in, unless it is the same.
        opponents = [
            resolver.pack(name, name=f"built-in {name}" if name in taken else None)
            for name in names
            if not given or resolver.pack(name).files != given[0].files
        ]
    if not given and any(len(_opponents(board)) < 2 for board in boards):
        opponents.append(resolver.pack("random", name=_SECOND_RANDOM))
    bots = resolver.with_params([*given, *opponents], params, variables)
    _check_names(bots, resolver)
    for bot in bots[: len(given)]:
        _check_games(bot, boards)
    challengers = _challengers(config, bots)
    plans = []
    for board in boards:
        meant = {*_opponents(board), *(f"built-in {name}" for name in _opponents(board))}
        if len(_opponents(board)) < 2:
            meant.add(_SECOND_RANDOM)
        field = [
            bot
            for number, bot in enumerate(bots)
            if bot.plays(board.name) and (number < len(given) or bot.name in meant)
        ]
        if len(field) >= 2:
            plans.append(BoardPlan(board, field, _matches(config, board), challengers))
        elif config.games:
            raise BadInput(f"Fewer than two of the bots play {board.game.id}. Add one with --bot.")
    if not plans:
        raise BadInput("No two of the bots play the same game. Add one with --bot.")
    return plans


def boards_for(given: Sequence[BotVersion]) -> list[Board]:
    """Returns the usual boards of each game that the bots play. They are used if none is named."""
    declared = {game for bot in given for game in bot.manifest.games}
    games = game_ids(outside=False)
    games += sorted(filter(is_installed, declared - set(games)))
    played = [game for game in games if not given or any(bot.plays(game) for bot in given)]
    return [parse_board(name) for game in played for name in find_game(game).showcase or [game]]


def _matches(config: Tournament, board: Board) -> int:
    if config.precision is not None:
        return config.matches or MAX_MATCHES
    showcase = {board_name(name): matches for name, matches in board.game.showcase.items()}
    return config.matches or showcase.get(board.name, _DEFAULT_MATCHES)


def _opponents(board: Board) -> list[str]:
    names = builtin.names(board.name)
    quick = [name for name in names if name not in builtin.SLOW]
    return quick if len(quick) >= 2 else names


def _check_names(bots: Sequence[BotVersion], resolver: BotResolver) -> None:
    # A spreadsheet, or `arena rate`, could not tell apart names that differ only in case.
    names = Counter(
        (bot.key if bot.key in resolver.archived else bot.name).casefold() for bot in bots
    )
    name, count = names.most_common(1)[0] if names else ("", 0)
    if count > 1:
        raise BadInput(f'{count} bots are called "{name}". Tell them apart with --bot NAME=BOT.')


def _check_games(bot: BotVersion, boards: Sequence[Board]) -> None:
    missing = [game for game in bot.manifest.games if not is_installed(game)]
    if not any(bot.plays(board.name) for board in boards):
        if missing:
            raise BadInput(
                f"{bot.name}: games: {unknown_name_error('game', missing[0], game_ids())}"
            )
        if not bot.manifest.games:
            raise BadInput(bot.unfit(boards[0].name))
        plays = ", ".join(bot.manifest.games)
        raise BadInput(f"{bot.name} plays none of these boards. Its games are: {plays}.")
    for game in missing:
        logger.warning(f"{bot.name}: games: {unknown_name_error('game', game, game_ids())}")


def _check_schedule(config: Tournament) -> None:
    for key, schedules in _BRACKET_KEYS.items():
        if getattr(config, key) and config.schedule not in schedules:
            raise BadInput(
                f"--{key.replace('_', '-')} is not for the {config.schedule} schedule. "
                f"Remove it, or use: --schedule {' or '.join(schedules)}"
            )
    if config.challengers and config.schedule is not ScheduleName.GAUNTLET:
        raise BadInput("Challengers are for a gauntlet. Remove them, or add: --schedule gauntlet")
    if config.precision is not None and config.schedule is not ScheduleName.ADAPTIVE:
        raise BadInput(
            "A precision is for the adaptive schedule. Remove it, or add: --schedule adaptive"
        )


def _challengers(config: Tournament, bots: Sequence[BotVersion]) -> frozenset[str]:
    if config.schedule is not ScheduleName.GAUNTLET:
        return frozenset()
    names = {bot.name for bot in bots}
    for name in config.challengers:
        if name not in names:
            raise unknown_name_error("bot", name, names)
    chosen = [bot for bot in bots if bot.name in config.challengers] or bots[:1]
    if len(chosen) == len(bots):
        raise BadInput("Every bot is a challenger, so there is no field for them to play.")
    return frozenset(bot.key for bot in chosen)
