"""Plays a tournament: qualification, and then each board by its schedule."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest

from arena.config.tournament import ScheduleName, Tournament
from arena.lineups import Quota
from arena.schedules import round_robin
from arena.schedules.adaptive import adaptive
from arena.store.reader import ResultsReader
from arena.tournament.entrants import BoardPlan
from arena.tournament.session import TournamentRun
from engine.errors import ArenaError


def play_tournament(
    session: TournamentRun,
    config: Tournament,
    plans: Sequence[BoardPlan],
    warn: Callable[[str], None],
) -> None:
    left_out = session.qualify({plan.board.name: plan.bots for plan in plans})
    rounds = []
    for plan in plans:
        bots = [bot for bot in plan.bots if (plan.board.name, bot.key) not in left_out]
        if len(bots) >= 2:
            rounds.append(_rounds(session.store, config, replace(plan, bots=bots)))
        else:
            warn(f"{plan.board} is not played: fewer than two of its bots qualified.")
    if not rounds:
        raise ArenaError("Nothing was played, since too few of the bots qualified.")
    for quotas in zip_longest(*rounds, fillvalue={}):
        session.play({lineup: groups for quota in quotas for lineup, groups in quota.items()})
        if session.out_of_time:
            return


def _rounds(store: ResultsReader, config: Tournament, plan: BoardPlan) -> Iterator[Quota]:
    if config.schedule is ScheduleName.ADAPTIVE:
        field = sorted(bot.key for bot in plan.bots)
        return adaptive(store, plan.board, field, plan.matches, config.precision)
    return iter([fixed_quota(store, plan, store.secret())])


def fixed_quota(store: ResultsReader | None, plan: BoardPlan, secret: bytes) -> Quota:
    """The quota of a round robin, or of a gauntlet if the contest has challengers."""
    board, field = plan.board, [bot.key for bot in plan.bots]
    if plan.challengers:
        challengers = [bot for bot in field if bot in plan.challengers]
        others = [bot for bot in field if bot not in plan.challengers]
        if not (challengers and others):
            return {}
        return round_robin.gauntlet(board, challengers, others, plan.matches, secret)

    def begun() -> Quota:
        lineups = store.lineups(board.name) if store else []
        return {each: len(store.played(each, 0, range(1 << 62))) for each in lineups if store}

    return round_robin.round_robin(board, field, plan.matches, secret, begun)
