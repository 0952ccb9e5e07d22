"""Plays a duel: finds out whether one bot is better than another, in as few matches as it takes."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import NamedTuple

from arena.config.layout import DUELS
from arena.config.tournament import BotEntry, DuelSettings
from arena.dispatch.dispatcher import RunStats
from arena.lineups import Lineup
from arena.packages.manifest import MAX_NAME
from arena.packages.origin import hosting_for
from arena.packages.resolve import BotResolver, parse_params, set_params
from arena.packages.unread_params import warn_of_unread_params
from arena.packages.variables import parse_variables, set_variables
from arena.packages.version import BotVersion
from arena.programs.games import open_boards
from arena.report.queries.matches import MatchResult, label_versions
from arena.schedules.base import Groups
from arena.schedules.sprt import SprtSchedule, new_test
from arena.store.reader import ResultsReader, defaults_in
from arena.store.versions import open_resolver, set_rejected
from arena.store.writer import check_folder
from arena.tournament.entrants import pack_entries
from arena.tournament.run import ProgressListener, open_run
from engine.errors import ArenaError, BadInput
from leaderboards.rating.sprt import SPRT, Verdict

SUSPENDED = "was suspended for faulting in many matches in a row"

logger = logging.getLogger(__name__)


class RoleRecord(NamedTuple):
    """How one of the two bots did in one role. Its copies on one side count once."""

    role: str
    bot: str
    results: Counter[MatchResult]
    scores: list[float]


@dataclass(frozen=True)
class DuelOutcome:
    new: str
    old: str
    """The bots' names, with their versions if the names are the same."""
    test: SPRT
    is_new_suspended: bool
    stats: RunStats
    game_error: ArenaError | None
    """The caller raises it, after it has shown the verdict of the other groups."""
    records: Sequence[RoleRecord]
    different_params: Mapping[str, tuple[str | None, str | None]]
    """The value in NEW and in OLD of each parameter that differs. None means not set."""
    is_cut_short: bool
    """Whether an outage or the budget has left matches to a later run."""

    @property
    def is_better(self) -> bool | None:
        """None if the matches ran out first."""
        if self.test.verdict is None:
            return False if self.is_new_suspended else None
        return self.test.verdict is Verdict.ELO1


def play_duel(
    config: DuelSettings,
    progress: ProgressListener,
    *,
    params: Sequence[str] = (),
    variables: Sequence[str] = (),
    fresh: bool = False,
) -> DuelOutcome:
    """The matches go to a folder of their own inside the results folder."""
    defaults = {} if fresh else defaults_in(config.out / DUELS)
    (board,) = open_boards([config.board], config.hosting, defaults)
    try:
        test = new_test(board, config.elo0, config.elo1)
    except ValueError as error:
        raise BadInput(str(error)) from None
    with open_resolver(config.out) as resolver:
        new, old = pair = _pack(resolver, config.bots, params, variables)
        for bot in pair:
            if reason := bot.unfit(board.name):
                raise BadInput(reason)
        check_folder(config.out)
        hosting = hosting_for(pair, config.hosting)
        settings = config.model_copy(update={"out": config.out / DUELS, "hosting": hosting})
        with open_run(
            settings, [board], "duel", progress, fresh=fresh, budget=config.budget
        ) as run:
            for bot in (old, new):  # One after the other, so that NEW counts as the newest.
                run.store.register_versions([bot], resolver.archives, resolver.archived)
            is_an_edit = new.name == old.name and resolver.archived == {old.key}
            if is_an_edit:  # Until it has passed, so that an interrupted duel sets no baseline.
                set_rejected(run.store, new.key, True)
            if len(run.qualify({board.name: pair})[board.name]) < 2:
                raise ArenaError("There is no duel, because a bot did not qualify.")
            run.complete(board.name, [new.key, old.key])
            concurrency = max(bot.manifest.concurrency for bot in pair)
            schedule = SprtSchedule(board, new.key, old.key, test, config.matches // 2, concurrency)
            schedule.postponed = run.outages.groups
            run.play([_ShownSchedule(schedule, test, progress)])
            schedule.weigh_stored(run.store)
            if is_an_edit and test.verdict is Verdict.ELO1:
                set_rejected(run.store, new.key, False)
            if (game_error := run.game_error()) and run.stopped_boards and test.verdict is None:
                raise game_error
            suspended = run.store.excluded(board.name)
            names = label_versions([new.key, old.key])
            records = _records(run.store, Lineup.of(board.name, names), names, test.groups)
    new_name, old_name = names.values()
    values = {
        key: (new.params.get(key), old.params.get(key))
        for key in sorted({*new.params, *old.params})
    }
    different = {key: both for key, both in values.items() if both[0] != both[1]}
    outcome = DuelOutcome(
        *(new_name, old_name, test, new.key in suspended, run.stats, game_error),
        *(records, different, run.is_cut_short),
    )
    if outcome.is_better is None and old.key in suspended:
        raise ArenaError(f"The duel can't go on, since {old_name} {SUSPENDED}. Name another OLD.")
    return outcome


def _records(
    store: ResultsReader, lineup: Lineup, names: Mapping[str, str], groups: int
) -> list[RoleRecord]:
    """Counts the first `groups` groups, which are those that the verdict rests on."""
    records = {
        (role, key): RoleRecord(role, name, Counter(), [])
        for role in store.boards()[lineup.board].roles
        for key, name in names.items()
    }
    for match in chain.from_iterable(islice(store.complete_groups(lineup), groups)):
        sides = {(seat.role, seat.key, seat.side): seat for seat in match.seats}
        for (role, key, _), seat in sides.items():
            records[role, key].results[MatchResult.of(seat, match.seats)] += 1
            if seat.score is not None:
                records[role, key].scores.append(seat.score)
    return [record for record in records.values() if record.results]


def format_evidence(test: SPRT) -> str:
    return f"evidence {test.llr:+.2f} of ±{test.bounds[1]:.2f}"


@dataclass(frozen=True)
class _ShownSchedule:
    """Shows the test's evidence after each round."""

    schedule: SprtSchedule
    test: SPRT
    progress: ProgressListener

    def next_groups(self, results: ResultsReader) -> Groups | None:
        groups = self.schedule.next_groups(results)
        so_far = f"{format_evidence(self.test)} in the first {2 * self.test.groups:,}"
        self.progress.set_status(so_far if self.test.groups else "too few to test yet")
        return groups


def _pack(
    resolver: BotResolver,
    bots: Sequence[BotEntry],
    settings: Sequence[str],
    variables: Sequence[str],
) -> list[BotVersion]:
    packed = pack_entries(resolver, bots, None)
    names = [*(bot.name for bot in packed), "new", "old"]
    params, wanted = parse_params(settings, names), parse_variables(variables, names)
    new, old = (
        set_params(bot, ({} if bot.key in resolver.archived else params[bot.name]) | params[alias])
        for alias, bot in zip(("new", "old"), packed, strict=True)
    )
    new = set_variables(new, wanted[new.name] + wanted["new"])
    old = set_variables(old, wanted[old.name] + wanted["old"])
    for bot in {new.key: new, old.key: old}.values():
        warn_of_unread_params(bot, resolver.archives.path(bot))
    if new.key == old.key:
        logger.info("NEW and OLD are the same version of the same bot.")
        old = replace(old, name=f"copy of {old.name}"[:MAX_NAME])
    return [new, old]
