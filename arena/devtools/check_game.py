"""Tries a game that is a program with random play, and finds out what its author needs to know."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path

from arena.config.settings import RunSettings
from arena.programs.games import open_boards, pool_of
from arena.starts.pool import NO_POOL
from engine import limits
from engine.catalog import parse_board
from engine.chance import Chance, deal_from_seed
from engine.conformance.violation import Rule
from engine.errors import BadInput
from engine.game import Board
from engine.game_faults import RULES_ERRORS, GameError, GameFault
from engine.match import Match, random_choices
from engine.program.game import ProgramGame
from engine.program.rules import ProgramState
from engine.transcript import describe_options, describe_outcome, narrate_events

MATCHES_ON_A_BOARD = 4
NOT_CHECKED = {
    "a program's state can't be copied or drawn again": (
        Rule.SECRETS,
        Rule.DISGUISES,
        Rule.IMAGINES,
        Rule.CLONES,
    ),
    "a program has no encoding": (Rule.ENCODES,),
}
"""The rules of the conformance kit that can't apply, by the reason."""
_CLOCK_TICK = 1.1
"""The two plays are this many seconds apart, so that a seed from the clock differs."""
_QUOTED_CHARS = 200


@dataclass
class GameCheck:
    boards: Sequence[Board]
    steps: int = 0
    problems: dict[Rule, str] = field(default_factory=dict)
    """The first case of each broken rule."""
    warnings: dict[str, None] = field(default_factory=dict)


def boards_to_check(folder: str, named: Sequence[str], settings: RunSettings) -> list[Board]:
    """The boards that the user has named, or else the least and the most seats, on each map."""
    boards = _named_or_usual(folder, named, settings)
    pools = settings.starts.load(boards, {})
    return [
        board.starting(start) for board in boards for start in pools.get(board.name, NO_POOL).starts
    ]


def _named_or_usual(folder: str, named: Sequence[str], settings: RunSettings) -> list[Board]:
    own, *others = open_boards([folder, *named], settings.hosting)
    if any(board.game.id != own.game.id for board in others):
        raise BadInput(f"When a game is checked, --game must be a board of {own.game.id}.")
    if named or ":" in Path(folder).name:
        return others or [own]
    counts = dict.fromkeys([own.game.seats[0], own.game.seats[-1]])
    return [parse_board(f"{own.game.id}:seats={count}") for count in counts]


def check_game(boards: Sequence[Board], on_progress: Callable[[str], None]) -> GameCheck:
    """Plays each match twice. Raises GameError if the program fails."""
    result, game = GameCheck(boards), boards[0].game
    assert isinstance(game, ProgramGame)
    matches = [(board, seed) for board in boards for seed in range(MATCHES_ON_A_BOARD)]
    on_progress(f"Playing {len(matches)} matches of {game.id}")
    first = [_story(*match, result) for match in matches]
    pool_of(game).close()
    time.sleep(_CLOCK_TICK)
    # In another order, so that anything that a process keeps from one match to the next shows.
    on_progress("Playing them again in another process")
    second = [_story(*match, GameCheck(boards)) for match in reversed(matches)]
    for (board, seed), one, other in zip(matches, first, reversed(second), strict=True):
        for before, now in zip_longest(one, other, fillvalue="nothing more"):
            if before != now:
                result.problems.setdefault(
                    Rule.REPLAYS,
                    f"In {_where(board, seed)}, the two plays differ:\n"
                    f"  first:  {before[:_QUOTED_CHARS]}\n  second: {now[:_QUOTED_CHARS]}\n"
                    "Draw all luck from SEED, read no clock, and keep nothing from the last match.",
                )
    if _splits_lines(boards[-1]):
        result.warnings[
            "It could take one long answer for several, so bots may give only its options, or "
            "those with other whole numbers. To allow any text, read each line whole, such as "
            "with getline, and only then split it into words."
        ] = None
    return result


def format_game_check(result: GameCheck) -> Iterator[str]:
    game, matches = result.boards[0].game, len(result.boards) * MATCHES_ON_A_BOARD
    names = ", ".join(dict.fromkeys(board.name for board in result.boards))
    yield f"{game.id} played {matches} matches of {result.steps:,} steps in all, twice, on: {names}"
    yield "It kept to the protocol and the limits, and every match ended."
    if Rule.REPLAYS not in result.problems:
        yield "It is reproducible."
    yield "\nSome checks of the conformance kit can't apply."
    for reason, rules in NOT_CHECKED.items():
        yield f"  Not checked, because {reason}:"
        yield from (f"    {rule.value}" for rule in rules)
    yield "To look for leaks, play some matches and read what each seat saw: arena replay --seat N"
    yield from (f"\nWarning: {warning}" for warning in result.warnings)
    for rule, detail in result.problems.items():
        name = "It is not reproducible" if rule is Rule.REPLAYS else f"Broken rule: {rule.value}"
        yield f"\n{name}.\n{detail}"


def _story(board: Board, seed: int, result: GameCheck) -> list[str]:
    """All that the program said in one match."""
    deal, match, story, told = deal_from_seed(seed), None, list[str](), 0
    chance, game = Chance(deal), board.game
    assert isinstance(game, ProgramGame)
    has_options = True
    try:
        match = Match(board, deal)
        while match.waiting:
            seat, question = next(iter(match.waiting.items()))
            story += narrate_events(match.state, None, told)
            story.append(f"options of seat {seat}: {' | '.join(describe_options(match, seat))}")
            told = len(match.state.log)
            has_options &= any(
                text.removesuffix(game.answer_end).strip() for text in question.options
            )
            match.answer(seat, random_choices(question, chance, "random play"))
        limits.check_end(match.state)
    except RULES_ERRORS as error:
        raise GameError(GameFault.of(board, deal, match, error)) from None
    assert match.state.outcome is not None
    result.steps += match.state.outcome.turns
    if not has_options:
        result.warnings[
            "A seat was asked with no options, so `random` answers with an empty line there. "
            "Write `option` lines, or give options in game.toml."
        ] = None
    for seat, refusal in match.state._refusals.items():
        if refusal.was_listed:
            detail = f"In {_where(board, seed)}, seat {seat} {refusal.detail}: {refusal.answer}."
            result.problems.setdefault(Rule.ACCEPTS, detail)
        elif refusal.is_failure:
            result.warnings[
                "It crashed or hung on an answer that it had not listed. That seat forfeits, but "
                "the match must be played again to find it. Write `illegal` instead."
            ] = None
    return [*story, *narrate_events(match.state, None, told), describe_outcome(match.state.outcome)]


def _splits_lines(board: Board) -> bool:
    state = ProgramState(board, Chance(deal_from_seed(0)))
    state._close()
    return state.splits_lines()


def _where(board: Board, seed: int) -> str:
    return f"{board}{f' on {board.start.name}' if board.start.name else ''} with --seed {seed}"
