"""The public Python interface. docs/python.md describes it."""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from arena.config.layout import DUELS
from arena.config.loading import load_settings
from arena.config.tournament import DuelSettings, Tournament
from arena.report.queries.decisions import DecisionRecord, find_decisions
from arena.report.queries.matches import (
    MatchFilter,
    MatchRecord,
    MatchResult,
    list_matches,
    versions_named,
)
from arena.store.reader import read
from arena.tournament.play import plan_tournament, play_tournament
from arena.tournament.run import ProgressListener
from engine.errors import ArenaError, BadInput

if TYPE_CHECKING:
    from leaderboards.rating.leaderboard import Leaderboard

__all__ = [
    "ArenaError",
    "BadInput",
    "Duel",
    "Results",
    "open_results",
    "run_duel",
    "run_tournament",
]

StrPath = str | PathLike[str]
BotSpec = StrPath | Mapping[str, Any]
"""A built-in's name, a path, or a table with the keys `bot`, `name`, `params` and `env`."""


class _RunKeys(TypedDict, total=False):
    out: StrPath
    seed: str | int
    move_time: float | str
    time_bank: float | str
    start_time: float | str
    clock: float | str
    adjudicate: str
    openings: StrPath
    maps: StrPath | Sequence[StrPath]
    sandbox: bool
    notes: bool
    budget: Mapping[str, float]
    workers: int
    worker_memory: str
    ray_address: str
    hosting: Mapping[str, Any]
    matches: int


class _TournamentKeys(_RunKeys, total=False):
    games: Sequence[str]
    bots: Sequence[BotSpec]
    schedule: str
    challengers: Sequence[str]
    precision: float
    best_of: int
    elimination: str
    swiss_rounds: int
    top: int
    ratings: StrPath
    hidden: bool
    max_time: float | str


class _DuelKeys(_RunKeys, total=False):
    elo0: float
    elo1: float


class _SeatKeys(TypedDict, total=False):
    board: str | None
    bot: str | None
    against: str | None
    role: str | None
    won: bool | None
    drew: bool | None
    lost: bool | None
    faulted: bool | None


@dataclass(frozen=True)
class Results:
    """A results folder. Each call reads it as it is at that moment, so it needs no closing."""

    folder: Path

    @property
    def boards(self) -> list[str]:
        with read(self.folder) as store:
            return list(store.boards())

    def leaderboard(
        self, board: str, *, anchor: tuple[str, float] | None = None, counters: bool = False
    ) -> "Leaderboard":
        """Rates one board. `anchor` fixes one bot's rating, in place of a mean of 1500.

        With `counters`, each row has the means of its bot's counters.
        """
        from arena.report.queries.counters import with_counters
        from arena.store.columns import rate_board, read_columns  # These import SciPy.

        match anchor:
            case None | (str(), int() | float()):
                pass
            case _:
                raise BadInput(f'An anchor is a pair such as ("random", 1000), not {anchor!r}.')
        with read(self.folder) as store:
            if anchor:
                versions_named(store, anchor[0])
            columns = read_columns(store, store.board_named(board))
            rated = rate_board(store, columns, anchor=anchor)
            return with_counters(store, columns, rated) if counters else rated

    def matches(self, **keys: Unpack[_SeatKeys]) -> Generator[MatchRecord, None, None]:
        """Yields the rated matches that have a seat which fits all the keys."""
        with read(self.folder) as store:
            for match, _ in list_matches(store, _match_filter(**keys)):
                yield MatchRecord.of(match)

    def decisions(self, **keys: Unpack[_SeatKeys]) -> Generator[DecisionRecord, None, None]:
        """Yields the decisions of the seats that fit all the keys, in the order of play."""
        with read(self.folder) as store:
            for _, _, decisions in find_decisions(store, _match_filter(**keys), notes=True):
                yield from decisions


def _match_filter(
    won: bool | None = None, drew: bool | None = None, lost: bool | None = None, **keys: Any
) -> MatchFilter:
    given = {MatchResult.WON: won, MatchResult.DREW: drew, MatchResult.LOST: lost}
    wanted = [result for result in given if given[result]]
    not_refused = [result for result in given if given[result] is None]
    return MatchFilter(results=wanted or not_refused, **keys)


@dataclass(frozen=True)
class Duel:
    """The verdict of a duel. The figures are NEW's lead, and are None if nothing was played.

    A board that is ranked by score has the score figures, and any other has the Elo figures.
    """

    better: bool | None
    """Whether NEW is better than OLD. It is None if the matches ran out first."""
    matches: int
    results: Results
    elo: float | None = None
    low: float | None = None
    high: float | None = None
    score: float | None = None
    score_low: float | None = None
    score_high: float | None = None


def open_results(folder: StrPath = "results") -> Results:
    """Raises BadInput if the folder holds no results."""
    with read(Path(folder)):
        return Results(Path(folder).absolute())


def run_tournament(
    file: StrPath | None = None, *, fresh: bool = False, **keys: Unpack[_TournamentKeys]
) -> Results:
    """Plays the matches that the folder lacks. The keys are those of a tournament file."""
    path = None if file is None else Path(file)
    config = load_settings(Tournament, path, keys)
    with plan_tournament(config, None if "bots" in keys else path, fresh=fresh) as plan:
        outcome = play_tournament(plan, ProgressListener(), fresh=fresh)
    if outcome.game_error:
        raise outcome.game_error
    return open_results(config.out)


def run_duel(
    board: str, new: BotSpec, old: BotSpec, *, fresh: bool = False, **keys: Unpack[_DuelKeys]
) -> Duel:
    """Finds out whether `new` is better than `old`, in as few matches as it takes."""
    from arena.tournament.duel import play_duel
    from leaderboards.rating.sprt import ScoreSPRT

    config = load_settings(DuelSettings, None, {**keys, "board": board, "bots": [new, old]})
    outcome = play_duel(config, ProgressListener(), fresh=fresh)
    if outcome.game_error:
        raise outcome.game_error
    gain = outcome.test.estimate()
    duel = Duel(outcome.is_better, 2 * outcome.test.groups, open_results(config.out / DUELS))
    if gain is None:
        return duel
    if isinstance(outcome.test, ScoreSPRT):
        return replace(duel, score=gain.value, score_low=gain.low, score_high=gain.high)
    return replace(duel, elo=gain.value, low=gain.low, high=gain.high)
