"""Rates the stored matches of a final or a ladder, and gives the teams their points for them."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

import numpy as np

from arena.competition.finals.folders import attempt_folder
from arena.competition.ledger import Ledger
from arena.competition.registry import submissions
from arena.competition.registry.records import Attempt, FinalTerms, Flaw, Points
from arena.competition.rules.finals import PublishedFinal, final_terms
from arena.competition.rules.points import RoundResults, award_points
from arena.competition.rules.rounds import Round
from arena.config.units import format_duration
from arena.packages.version import BotVersion
from arena.store.columns import rate_board, read_lineups
from arena.store.merged import read_merged
from arena.store.reader import ResultsReader, read


def score_attempt(ledger: Ledger, round: Round, final: PublishedFinal, attempt: Attempt) -> Points:
    """A late entry is rated together with the field's own matches, as if it had played there."""
    field, excluded = final.real, final.excluded(attempt, ledger.disqualified)
    entries = {**field.played, **attempt.played}
    numbers = {team: entry.number for team, entry in entries.items() if team not in excluded}
    bots = {
        team: sent.package for team, sent in submissions.numbered(ledger.registry, numbers).items()
    }
    without = excluded | (field.left_out - attempt.played.keys())
    more = [attempt_folder(round, attempt)] if attempt.joins else []
    again = [bots[team].key for team in attempt.played if attempt.joins and team in bots]
    with read_merged(attempt_folder(round, field), more, replacing=again) as store:
        points = _award(store, attempt.terms, bots, without)
        flaw = _flaw(store, {bots[team].key for team in bots.keys() & attempt.played}, without)
        notes = list(_precision(store, field, bots, points)) if field.terms.max_time else []
    placings = points.standings.placings
    own = [column for column, each in enumerate(placings) if attempt.has_played(each.team)]
    standings = replace(points.standings, placings=[placings[column] for column in own])
    standings = replace(standings, notes=[*standings.notes, *notes])
    return Points(standings, points.luck[:, own], flaw)


def score_ladder(ledger: Ledger, round: Round) -> Points:
    """The points that the ladder's ratings would give, if they were those of a final."""
    with read(round.folder) as store:
        stored = store.versions()
        entered = ledger.entrants(round).values()
        checked = (each.package for each in ledger.awaiting_recheck(round))
        bots = {bot.name: bot for bot in (*entered, *checked) if bot.key in stored}
        return _award(store, final_terms(round), bots, ledger.unrated_bots)


def _award(
    store: ResultsReader,
    terms: FinalTerms,
    bots: Mapping[str, BotVersion],
    without: Collection[str],
) -> Points:
    """The matches of the bots that are named in `without` are left out of the ratings."""
    versions, boards, leaderboards = store.versions(), store.boards(), {}
    baselines = (key for key, bot in versions.items() if bot.package.name in terms.baselines)
    shown = {bot.key for bot in bots.values()} | {key for key in baselines if versions[key].shown}
    for board in terms.weights.keys() & boards:
        columns = read_lineups(store, boards[board], versions, store.lineups(board, without))
        players = [
            replace(player, shown=key in shown)
            for key, player in zip(columns.keys, columns.players, strict=True)
        ]
        leaderboards[board] = rate_board(store, replace(columns, players=players))
    return award_points(terms, RoundResults(bots, leaderboards, store.exclusions()))


def _precision(
    store: ResultsReader, field: Attempt, bots: Mapping[str, BotVersion], points: Points
) -> Iterator[str]:
    """Says what a final with a limit on its time has played, and how sure that makes the points."""
    counts = store.count_matches_of(bot.key for bot in bots.values()).values()
    if counts and field.terms.max_time:
        margins = np.quantile(np.abs(points.luck), 0.95, axis=0)
        least, most = min(counts), max(counts)
        played = f"{most:,}" if least == most else f"from {least:,} to {most:,}"
        yield (
            f"With a limit of {format_duration(field.terms.max_time)}, each team played "
            f"{played} matches. At 95%, a typical team's points are sure "
            f"to ±{np.median(margins):.1f}, and the least sure to ±{margins.max():.1f}."
        )


def _flaw(store: ResultsReader, keys: set[str], without: Collection[str]) -> Flaw | None:
    """Finds what is wrong with the matches of these versions, if anything is."""
    for board in store.boards():
        counted = store.lineups(board, without)
        theirs = {lineup.id for lineup in counted if not keys.isdisjoint(lineup.members)}
        if any(stored.match.lineup in theirs for stored in store.game_faults(board)):
            return Flaw.CANCELLED_GROUPS
        seated = {key for lineup in store.lineups(board) for key in lineup.members}
        left = {key for key in seated if key.rpartition("@")[0] not in without}
        if len(left) > 1 and keys & left - {key for lineup in counted for key in lineup.members}:
            return Flaw.NO_MATCHES_LEFT
    return None
