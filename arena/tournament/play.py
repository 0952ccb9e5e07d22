"""Plays a tournament: from its settings to its plan, and from its plan to stored results."""

import logging
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from arena.config.tournament import ScheduleName, Tournament
from arena.config.units import format_moment
from arena.dispatch.dispatcher import RunStats
from arena.packages.origin import hosting_for
from arena.packages.resolve import BotResolver
from arena.schedules.base import Schedule
from arena.schedules.round_robin import RoundRobin
from arena.starts.pool import Pools
from arena.store.reader import defaults_in
from arena.store.versions import open_resolver
from arena.tournament.brackets import check_brackets, play_brackets
from arena.tournament.entrants import BoardPlan, pack_entries, plan_boards
from arena.tournament.run import ProgressListener, open_run
from arena.tournament.timed import play_in_time
from engine.errors import ArenaError

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class TournamentPlan:
    config: Tournament
    boards: Sequence[BoardPlan]
    resolver: BotResolver
    """It holds the files of the bots."""
    stopped: Callable[[], Collection[str]] = tuple
    """It is asked often, for the keys of the bots that must begin no more matches."""
    pools: Pools | None = None
    """Openings and maps that are stored already. They replace the files that `config` names."""
    whole_time: float | None = None
    """The seconds that a round robin may take in all its runs together."""


class TooFewBots(ArenaError):
    pass


@dataclass(frozen=True)
class TournamentOutcome:
    stats: RunStats
    is_out_of_time: bool
    game_error: ArenaError | None
    """The caller raises it, after it has shown the results of the other groups."""
    has_stopped_boards: bool


@contextmanager
def plan_tournament(
    config: Tournament,
    bots_file: Path | None = None,
    params: Sequence[str] = (),
    variables: Sequence[str] = (),
    *,
    fresh: bool = False,
) -> Iterator[TournamentPlan]:
    """Packs the bots and checks the plan. `bots_file` is the file that named the bots, if any."""
    with open_resolver(config.out) as resolver:
        given = pack_entries(resolver, config.bots, bots_file)
        config = config.model_copy(update={"hosting": hosting_for(given, config.hosting)})
        defaults = {} if fresh else defaults_in(config.out)
        boards = plan_boards(config, given, resolver, params, variables, defaults)
        yield TournamentPlan(config, boards, resolver)


def play_tournament(
    plan: TournamentPlan, progress: ProgressListener, *, fresh: bool = False
) -> TournamentOutcome:
    """Plays the matches of the plan that are not stored yet."""
    config, resolver, began = plan.config, plan.resolver, time.monotonic()
    boards = [board_plan.board for board_plan in plan.boards]
    entries = {board_plan.board.name: board_plan.bots for board_plan in plan.boards}
    if config.schedule.has_bracket:
        check_brackets(config, plan.boards, fresh=fresh)
    opening = open_run(
        config,
        boards,
        config.schedule,
        progress,
        fresh=fresh,
        max_time=config.max_time,
        pools=plan.pools,
        budget=config.budget,
    )
    with opening as run:
        run.stopped_bots = plan.stopped
        deadline = began + plan.whole_time - run.store.seconds_played() if plan.whole_time else 0
        entered = {bot.key: bot for bots in entries.values() for bot in bots}
        run.store.register_versions(list(entered.values()), resolver.archives, resolver.archived)
        if config.precision:
            progress.set_status(f"until every margin is within ±{config.precision:g}")
        fields, playable = run.qualify(entries), []
        for board_plan in plan.boards:
            board = board_plan.board.name
            if _makes_a_lineup(board_plan, fields[board]):
                run.complete(board, fields[board])
                playable.append((board_plan, fields[board]))
            else:
                logger.warning("%s is not played, because too few of its bots qualified.", board)
        if not playable:
            raise TooFewBots("Nothing was played, because too few of the bots qualified.")
        if config.schedule.has_bracket:
            play_brackets(run, config, playable)
        elif plan.whole_time:
            end = format_moment(time.time() + deadline - time.monotonic())
            progress.set_status(f"until {end} at the latest")
            play_in_time(run, playable, plan.whole_time, deadline)
        else:
            run.play([_make_schedule(config, *entry) for entry in playable])
        # Once the whole time is used, nothing is left to resume.
        is_out_of_time = run.is_out_of_time and not plan.whole_time
        return TournamentOutcome(
            run.stats, is_out_of_time, run.game_error(), bool(run.stopped_boards)
        )


def _makes_a_lineup(plan: BoardPlan, field: Sequence[str]) -> bool:
    challengers = plan.challengers.intersection(field)
    return len(field) >= 2 and (not plan.challengers or 0 < len(challengers) < len(field))


def _make_schedule(config: Tournament, plan: BoardPlan, field: Sequence[str]) -> Schedule:
    if config.schedule is ScheduleName.ADAPTIVE:
        from arena.schedules.adaptive import Adaptive  # It imports SciPy, which is slow to load.

        concurrency = max(bot.manifest.concurrency for bot in plan.bots if bot.key in field)
        return Adaptive(plan.board, field, plan.matches, config.precision, concurrency)
    return RoundRobin(plan.board, field, plan.matches, plan.challengers.intersection(field))
