"""The conformance kit. It plays seeded random matches to check what the arena needs of a game."""

import logging

from engine.conformance.metadata import boards, check_facts
from engine.conformance.positions import PositionChecker
from engine.conformance.replays import check_in_another_process, check_replay
from engine.conformance.trajectory import record
from engine.conformance.violation import Rule, Violation, at, blame_the_rest, require
from engine.game import Board, Game

__all__ = ["Violation", "check"]

_log = logging.getLogger(__name__)


def check(game: Game | Board, *, matches: int = 3) -> None:
    """Raises Violation at the first rule that the game breaks. Progress is logged at level INFO.

    Given a Game, it plays `matches` matches with each seat count, and as many with each option at
    its extremes. Given a Board, it plays only on that board.
    """
    if matches < 1:
        raise ValueError(f"matches must be 1 or more, not {matches}")
    with blame_the_rest():
        check_facts(game.game if isinstance(game, Board) else game)
        _check_boards([game] if isinstance(game, Board) else boards(game), matches)


def _check_boards(tried: list[Board], matches: int) -> None:
    game = tried[0].game
    checker = PositionChecker(game)
    for number, board in enumerate(tried):
        for index in range(matches):
            _log.info(
                "Board %d of %d, match %d of %d: %s",
                *(number + 1, len(tried), index + 1, matches, board),
            )
            seed = number * matches + index
            with at(f"board {board}, seed {seed}"), blame_the_rest():
                match = record(board, seed)
                check_replay(match)
                checker.examine(match)
    require(
        checker.disguises or not checker.has_secrets,
        Rule.DISGUISES,
        "A seat can't always imagine the true state, so the game has secrets. But disguise() never "
        "changes one, so the kit can't look for leaks. Make it draw the secrets again.",
    )
    _log.info("Playing again in another process")
    check_in_another_process(tried[: len(game.seats)])
