"""The conformance kit: what the arena relies on in every game, checked by seeded random play."""

from engine.conformance.metadata import boards, check_facts
from engine.conformance.positions import PositionChecker
from engine.conformance.replays import check_in_another_process, check_replay
from engine.conformance.trajectory import record
from engine.conformance.violation import Rule, Violation, at, blame_the_rest, require
from engine.game import Game

__all__ = ["Violation", "check"]


def check(game: Game, *, matches: int = 3) -> None:
    """Raises Violation at the first rule that the game breaks.

    It plays `matches` matches at each seat count, and as many with each option at its extremes.
    """
    if matches < 1:
        raise ValueError(f"matches must be 1 or more, not {matches}")
    with blame_the_rest():
        _check(game, matches)


def _check(game: Game, matches: int) -> None:
    check_facts(game)
    tried = boards(game)
    examiner = PositionChecker(game)
    for number, board in enumerate(tried):
        for seed in range(number * matches, (number + 1) * matches):
            with at(f"board {board}, seed {seed}"), blame_the_rest():
                match = record(board, seed)
                check_replay(match)
                examiner.examine(match)
    require(
        examiner.disguises or not examiner.has_secrets,
        Rule.DISGUISES,
        "A seat can't always imagine the true state, so the game has secrets. But disguise() never "
        "changes one, so no leak could be found. Have it draw them afresh.",
    )
    check_in_another_process(tried[: len(game.seats)])
