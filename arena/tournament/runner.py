"""Plays a tournament: qualification, and then each board by its schedule."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest

from arena.lineups import Quota
from arena.store.reader import Reader
from arena.tournament import schedules
from arena.tournament.adaptive import adaptive
from arena.tournament.config import Schedule, Tournament
from arena.tournament.field import Contest
from arena.tournament.session import Session
from engine.errors import Failure


def play_tournament(
    session: Session, config: Tournament, contests: Sequence[Contest], warn: Callable[[str], None]
) -> None:
    left_out = session.qualify({contest.board.name: contest.bots for contest in contests})
    rounds = []
    for contest in contests:
        bots = [bot for bot in contest.bots if (contest.board.name, bot.key) not in left_out]
        if len(bots) >= 2:
            rounds.append(_rounds(session.store, config, replace(contest, bots=bots)))
        else:
            warn(f"{contest.board} is not played: fewer than two of its bots qualified.")
    if not rounds:
        raise Failure("Nothing was played, since too few of the bots qualified.")
    for quotas in zip_longest(*rounds, fillvalue={}):
        session.play({lineup: groups for quota in quotas for lineup, groups in quota.items()})
        if session.out_of_time:
            return


def _rounds(store: Reader, config: Tournament, contest: Contest) -> Iterator[Quota]:
    if config.schedule is Schedule.ADAPTIVE:
        field = sorted(bot.key for bot in contest.bots)
        return adaptive(store, contest.board, field, contest.matches, config.precision)
    return iter([fixed_quota(store, contest, store.secret())])


def fixed_quota(store: Reader | None, contest: Contest, secret: bytes) -> Quota:
    """The quota of a round robin, or of a gauntlet if the contest has challengers."""
    board, field = contest.board, [bot.key for bot in contest.bots]
    if contest.challengers:
        challengers = [bot for bot in field if bot in contest.challengers]
        others = [bot for bot in field if bot not in contest.challengers]
        if not (challengers and others):
            return {}
        return schedules.gauntlet(board, challengers, others, contest.matches, secret)

    def begun() -> Quota:
        lineups = store.lineups(board.name) if store else []
        return {each: len(store.played(each, 0, range(1 << 62))) for each in lineups if store}

    return schedules.round_robin(board, field, contest.matches, secret, begun)
