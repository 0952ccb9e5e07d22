"""Plays a tournament: from its settings to its plan, and from its plan to stored results."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from arena.config.tournament import ScheduleName, Tournament
from arena.dispatch.dispatcher import RunStats
from arena.packages.resolve import BotResolver, open_resolver
from arena.schedules.base import Schedule
from arena.schedules.round_robin import RoundRobin
from arena.store.versions import resolve_version
from arena.tournament.brackets import check_brackets, play_brackets
from arena.tournament.entrants import BoardPlan, pack_entries, plan_boards
from arena.tournament.run import ProgressListener, open_run
from engine.errors import ArenaError

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class TournamentPlan:
    config: Tournament
    boards: Sequence[BoardPlan]
    resolver: BotResolver
    """It holds the files of the bots."""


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
) -> Iterator[TournamentPlan]:
    """Packs the bots and checks the plan. `bots_file` is the file that named the bots, if any."""
    with open_resolver(partial(resolve_version, config.out)) as resolver:
        given = pack_entries(resolver, config.bots, bots_file)
        boards = plan_boards(config, given, resolver, params, variables)
        yield TournamentPlan(config, boards, resolver)


def play_tournament(
    plan: TournamentPlan, progress: ProgressListener, *, fresh: bool = False
) -> TournamentOutcome:
    """Plays the matches of the plan that are not stored yet."""
    config, resolver = plan.config, plan.resolver
    boards = [board_plan.board for board_plan in plan.boards]
    entries = {board_plan.board.name: board_plan.bots for board_plan in plan.boards}
    if config.schedule.has_bracket:
        check_brackets(config, plan.boards, fresh=fresh)
    opening = open_run(
        config, boards, config.schedule, progress, fresh=fresh, max_time=config.max_time
    )
    with opening as run:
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
            raise ArenaError("Nothing was played, because too few of the bots qualified.")
        if config.schedule.has_bracket:
            play_brackets(run, config, playable)
        else:
            run.play([_make_schedule(config, *entry) for entry in playable])
        return TournamentOutcome(
            run.stats, run.is_out_of_time, run.game_error(), bool(run.stopped_boards)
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
