"""Tunes a bot: searches for its best values, and then lets them duel the untuned bot."""

import logging
import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from arena.config.layout import TUNING
from arena.config.tournament import MAX_MATCHES, TuneSettings
from arena.dispatch.dispatcher import RunStats
from arena.lineups import Lineup
from arena.packages.origin import hosting_for
from arena.packages.resolve import BotResolver
from arena.packages.unread_params import warn_of_unread_params
from arena.packages.version import BotVersion
from arena.programs.games import open_boards
from arena.store.reader import defaults_in
from arena.store.versions import open_resolver
from arena.store.writer import check_folder
from arena.tournament.entrants import pack_entries
from arena.tournament.run import ProgressListener, open_run
from arena.tuning.model import Effect
from arena.tuning.ranges import Range, Value, values_at
from arena.tuning.rounds import SEARCH_SHARE, fewest_candidates
from arena.tuning.search import Search, matches_for_a_deal, with_values
from arena.tuning.verdict import is_gain, weigh_duel
from engine.errors import ArenaError, BadInput
from leaderboards.rating.sprt import SPRT

_DEFAULT_MATCHES = 20_000

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class TuneOutcome:
    untuned: BotVersion
    params: Mapping[str, Value]
    """The best values that were found."""
    effects: Sequence[Effect]
    candidates: int
    duel: SPRT
    """It has no groups if the bot has these values already, or if the time ran out."""
    is_unchanged: bool
    stats: RunStats
    game_error: ArenaError | None
    """The caller raises it, after it has shown what the other groups found."""

    @property
    def is_better(self) -> bool:
        return is_gain(self.duel)


def tune_bot(
    config: TuneSettings,
    ranges: Sequence[Range],
    progress: ProgressListener,
    *,
    params: Sequence[str] = (),
    variables: Sequence[str] = (),
    fresh: bool = False,
) -> TuneOutcome:
    """The matches go to a folder of their own inside the results folder."""
    began, folder = time.monotonic(), config.out / TUNING
    (board,) = open_boards([config.board], config.hosting, {} if fresh else defaults_in(folder))
    most = _budget(config, ranges)
    with open_resolver(config.out) as resolver:
        packed = pack_entries(resolver, config.bots, None)
        bot, *opponents = bots = resolver.with_params(packed, params, variables)
        for each in bots:
            if reason := each.unfit(board.name):
                raise BadInput(reason)
        _check_ranges(resolver, bot, ranges, board.name)
        check_folder(config.out)
        hosting = hosting_for(bots, config.hosting)
        settings = config.model_copy(update={"out": folder, "hosting": hosting})
        with open_run(settings, [board], "tune", progress, fresh=fresh) as run:
            search = Search(run, resolver.archives, board, bot, ranges, opponents)
            progress.set_status("searching")
            deadline = config.max_time and began + SEARCH_SHARE * config.max_time
            run.begin_phase(deadline or math.inf)
            search.play(int(SEARCH_SHARE * most), deadline)
            if search.model is None:
                raise ArenaError("The time ran out before any match was stored. Raise --max-time.")

            progress.set_status("in the duel against the untuned bot")
            run.begin_phase(began + (config.max_time or math.inf))
            for best in search.model.best():
                tuned = with_values(bot, ranges, best)
                if search.enter([tuned]):
                    break
            lineup = Lineup.of(board.name, [tuned.key, bot.key], search.duel_series)
            if tuned.key != bot.key:
                share = round(search.matches * (1 - SEARCH_SHARE) / SEARCH_SHARE)
                search.play_deals([lineup], max(share // 2, 1))
            return TuneOutcome(
                bot,
                values_at(ranges, best),
                search.model.effects(best),
                search.candidates,
                weigh_duel(run.store, board, lineup, tuned.key),
                tuned.key == bot.key,
                run.stats,
                run.game_error(),
            )


def _budget(config: TuneSettings, ranges: Sequence[Range]) -> int:
    most = config.matches or (MAX_MATCHES if config.max_time else _DEFAULT_MATCHES)
    one_round = fewest_candidates(ranges) * matches_for_a_deal(len(config.bots) - 1)
    if most < (least := math.ceil(one_round / SEARCH_SHARE)):
        raise BadInput(f"This search needs at least {least:,} matches. Raise --matches.")
    return most


def _check_ranges(
    resolver: BotResolver, bot: BotVersion, ranges: Sequence[Range], board: str
) -> None:
    """Refuses a value that the bot is known not to take, before anything is played."""
    for each in ranges:
        if (key := each.key.removeprefix(f"{bot.name}.")) != each.key:
            raise BadInput(f"A range takes no bot's name. Write it as --range {key}={each}")
    for step in range(max(len(each.values) for each in ranges)):
        point = tuple(min(step, len(each.values) - 1) for each in ranges)
        candidate = with_values(bot, ranges, point)
    if reason := candidate.unfit(board):
        raise BadInput(reason)
    warn_of_unread_params(candidate, resolver.archives.path(bot))
    listed = ", ".join(f"{each.key}={each} ({each.kind})" for each in ranges)
    logger.info("Tuning %s: %s.", bot.name, listed)
