"""Stores the facts that competition format 4 and earlier ones worked out anew at each look."""

import csv
import io
from collections.abc import Mapping
from dataclasses import replace

from arena.competition.finals.bracket import bracket_folder, seeded_from
from arena.competition.finals.scoring import score_attempt
from arena.competition.ledger import Ledger
from arena.competition.registry import finals, submissions
from arena.competition.registry.records import (
    Attempt,
    Entry,
    FinalKind,
    FinalState,
    Points,
    SubmissionState,
    Team,
)
from arena.competition.registry.registry import MetadataKey, Registry
from arena.competition.registry.served_file import served_competition
from arena.competition.rules.finals import PublishedFinal, final_terms
from arena.competition.rules.points import FIGURES, ranked
from arena.competition.rules.rounds import Round
from arena.config.rounds import PointsRule
from arena.report.site.final_standings import SHEET, read_played, read_standings
from arena.store.draws import read_draws
from arena.store.reader import read, read_if_any
from leaderboards.output.escape import csv_cell
from leaderboards.rating.standings import EXPECTED_RANK, Placing, Standings


def needs_upgrade(registry: Registry) -> bool:
    return bool(registry.get_metadata(MetadataKey.NEEDS_UPGRADE))


def upgrade(registry: Registry) -> None:
    """It changes only the registry, in one transaction. `publish` then moves the folders."""
    with registry.transaction():
        if not needs_upgrade(registry):
            return
        config = served_competition(registry)
        _store_rounds_of_submissions(Ledger.of(registry, config))
        ledger = Ledger.of(registry, config)
        for round in ledger.rounds:
            if saved := read_standings(round.final_folder):
                _store_final(ledger, round, saved)
        _store_draw(Ledger.of(registry, config))
        registry.set_metadata(MetadataKey.NEEDS_UPGRADE, False)


def _store_rounds_of_submissions(ledger: Ledger) -> None:
    """A submission or a withdrawal counted for every round that was open for its team."""
    withdrawals = submissions.withdrawal_times(ledger.registry)

    def open_at(team: Team, moment: float) -> list[int]:
        return [round.number for round in ledger.rounds if round.is_open_for(team, moment)]

    never = len(ledger.rounds) + 1
    for name, team in ledger.teams.items():
        changed = []
        for each in ledger.sent(name):
            moved_to = tuple(
                number for number in open_at(team, each.received) if number < each.round
            )
            withdrawn = withdrawals.get((name, each.number))
            first = min(open_at(team, withdrawn), default=never) if withdrawn else None
            changed.append(each._replace(moved_to=moved_to, withdrawn_from=first))
        submissions.save_receipts(ledger.registry, name, changed)


def _store_final(ledger: Ledger, round: Round, saved: Standings) -> None:
    """The points stay as they were published. A rehearsal gives none."""
    ranked_versions = {each.team: each.version for each in saved.placings if each.version}
    versions, is_rehearsal = read_played(round.final_folder) or (ranked_versions, saved.provisional)
    if is_rehearsal:
        return
    entries = {
        team: Entry(sent.number, sent.package.files)
        for team, version in versions.items()
        for sent in submissions.of_team(ledger.registry, team)
        if sent.state is SubmissionState.QUALIFIED and sent.package.version == version
    }
    terms = final_terms(round)
    with read(round.final_folder) as store:
        played = store.settings()
    changes = {
        "weights": {board: saved.weights.get(board, 1.0) for board in saved.boards},
        "points": PointsRule.EXPECTED_RANK if saved.by_expected_rank else PointsRule.RANK,
        "limits": {name: played[name] for name in ("move_time", "time_bank", "start_time")},
        "hosting": {name: played.get(name, value) for name, value in terms.hosting.items()},
    }
    terms = terms.model_copy(update=changes)
    attempt = Attempt(round=round.number, kind=FinalKind.REAL, terms=terms, entries=entries)
    attempt = finals.begin(ledger.registry, attempt).model_copy(update={"state": FinalState.OVER})
    finals.finish(ledger.registry, attempt)
    final = PublishedFinal(attempt, [])
    rated = score_attempt(ledger, round, final, attempt)
    excluded = final.excluded(attempt, ledger.disqualified)
    finals.save_points(ledger.registry, attempt, excluded, _as_published(round, saved, rated))


def _as_published(round: Round, saved: Standings, rated: Points) -> Points:
    """Takes every figure that was saved. Only the luck comes from today's ratings."""
    sheet = (round.final_folder / SHEET).read_text("utf-8")
    rows = {row["team"]: row for row in csv.DictReader(io.StringIO(sheet))}
    teams = sum(bool(each.rank) for each in saved.placings)
    old = {each.team: replace(each, teams=teams) for each in saved.placings if each.rank}
    placings = [
        _with_figures(old[each.team], rows[csv_cell(each.team)]) if each.team in old else each
        for each in rated.standings.placings
    ]
    luck = {each.team: column for each, column in zip(placings, rated.luck.T, strict=True)}
    points = ranked(replace(saved, weights=rated.standings.weights), placings, luck)
    ranges = {each.team: each for each in placings if each.best_rank}
    kept = [ranges.get(each.team, each) for each in points.standings.placings]
    return Points(replace(points.standings, placings=kept), points.luck)


def _with_figures(placing: Placing, row: Mapping[str, str]) -> Placing:
    figures, ratings = {}, {}
    for board in placing.ranks:
        cells = {name: row.get(f"{board} {name}", "") for name in (*FIGURES, EXPECTED_RANK)}
        figures[board] = {name: float(cell) for name, cell in cells.items() if cell}
        value, low, high = map(cells.get, FIGURES[3:] if cells["score"] else FIGURES[:3])
        interval = f"{low} to {high}" if low and high else f"≥{low}" if low else f"≤{high}"
        ratings[board] = f"{value} ({interval})" if value else ""
    return replace(placing, figures=figures, ratings=ratings)


def _store_draw(ledger: Ledger) -> None:
    """A bracket is taken to be up to date if the last final has the same bots."""
    entrants = {bot.key for bot in ledger.entrants(ledger.rounds[-1]).values()}
    with read_if_any(bracket_folder(ledger.rounds[-1])) as store:
        for draw in read_draws(store) if store else ():
            drawn_from = seeded_from(ledger) if entrants.issuperset(draw.entered) else {}
            ledger.registry.set_metadata(MetadataKey.BRACKET, drawn_from)
