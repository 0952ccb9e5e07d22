"""Gathers the data that the pages show for one board."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache

import numpy as np

from arena.report.queries import highlights
from arena.report.queries.counters import with_counters
from arena.report.site.maps import map_tables
from arena.store.columns import Columns, rate_board
from arena.store.reader import ResultsReader
from arena.store.records import FAULT_CODES, BoardInfo, StoredMatch
from arena.store.replays import Replays
from engine.catalog import game_id_of, parse_board
from engine.errors import ArenaError, BadInput
from engine.faults import forfeit_side
from engine.game import Game, Narrator
from engine.scoring import Measure
from leaderboards.rating.rate import Leaderboard, Row, anchor_names
from leaderboards.rating.results import Floats
from leaderboards.site.content import (
    BoardReport,
    Entrant,
    GameFacts,
    MatchSummary,
    SeatResult,
    SeatSummary,
)

_UPSET = 50
"""The least gap in Elo for which a win by the weaker bots is called an upset."""

Anchor = tuple[str, float]


def report_board(
    store: ResultsReader, columns: Columns, anchor: Anchor | None, extra_replays: int
) -> BoardReport:
    leaderboard = with_counters(store, columns, rate_board(store, columns, anchor=anchor))
    versions = _all_versions(store, columns, leaderboard, anchor)
    ratings = [versions[player.name, player.version].elo for player in columns.players]
    if columns.board.measure is Measure.SCORE:
        ratings = [0] * len(ratings)  # Where only the score counts, no single win is an upset.
    surprise = highlights.upset_scores(columns, np.array(ratings, dtype=np.float64))
    picks = highlights.pick(columns, surprise)
    players = anchor_names(columns.players)
    shown = [players[row.bot] for row in leaderboard.rows]
    labels = {
        columns.keys[player]: row.bot for player, row in zip(shown, leaderboard.rows, strict=True)
    }

    @cache
    def match(row: int) -> MatchSummary:
        return describe_match(store.match(columns.match_id(row)), labels, float(surprise[row]))

    no_replays = _why_no_replays(store, columns.board)
    watched = [] if no_replays else highlights.to_watch([picks[p] for p in shown], extra_replays)
    watched.sort(key=lambda row: -surprise[row])
    entrants, stored = _entrants(columns, picks, match), store.versions()
    return BoardReport(
        game=describe_game(columns.board, game_of(store, columns.board.name)),
        leaderboard=leaderboard,
        entrants=list(map(entrants, shown)),
        versions=versions,
        replays={summary.id: summary for summary in map(match, watched)},
        no_replays=no_replays,
        maps=map_tables(store, columns, shown),
        exclusions={
            out.bot.rpartition("@")[0]: str(out)
            for out in store.exclusions()
            if out.board == columns.board.name and stored[out.bot].shown
        },
    )


def game_of(store: ResultsReader, board: str) -> Game | None:
    """Results can be shown even if their game is not installed."""
    try:
        return store.board(board).game
    except (BadInput, ArenaError):
        return None


def describe_game(facts: BoardInfo, game: Game | None) -> GameFacts:
    stored = facts.seats, facts.rules_version, facts.measure is Measure.SCORE
    if game is None:
        return GameFacts(facts.name.partition(":")[0], "", *stored)
    return GameFacts(game.title, game.summary, *stored)


@cache
def _narrator(board: str) -> Narrator:
    try:
        return parse_board(board).game.narrator
    except (BadInput, ArenaError):
        return Narrator()


def describe_match(
    stored: StoredMatch, labels: Mapping[str, str], surprise: float = 0
) -> MatchSummary:
    """Summarises a match. A version that is not in `labels` is called NAME@VERSION."""
    sides = stored.outcome.sides
    numbers = [(seat.rank, sides.index(seat.side), bool(seat.fault)) for seat in stored.seats]
    rank, side, fault = np.array(numbers).T[:, None]
    seats, forfeits = [], set(map(forfeit_side, range(len(sides))))
    for seat, code in zip(stored.seats, highlights.results_of(rank, side, fault)[0], strict=True):
        outcome = (
            None if seat.side in forfeits else _narrator(stored.lineup.board).side_name(seat.side),
            seat.rank,
            list(SeatResult)[code],
            seat.fault,
            seat.score,
        )
        seats.append(SeatSummary(seat.bot, labels.get(seat.key, seat.key), seat.role, *outcome))
    upset = surprise if surprise >= _UPSET else None
    return MatchSummary(str(stored.id), stored.turns, seats, upset, stored.played_at)


def _why_no_replays(store: ResultsReader, facts: BoardInfo) -> str | None:
    # The error's message could name a path of this machine, and the pages may be published.
    try:
        Replays(store, facts.name)
    except (BadInput, ArenaError):
        if game_id_of(facts.name) in store.programs():
            return "There are no replays, since the game could not run where the report was made."
        return (
            f"There are no replays, since version {facts.rules_version} of this game's rules "
            "was not installed where the report was made."
        )
    return None


def _all_versions(
    store: ResultsReader, columns: Columns, leaderboard: Leaderboard, anchor: Anchor | None
) -> dict[tuple[str, str], Row]:
    players = columns.players
    if not all(player.shown for player in players):
        # With every version shown, the anchor's bare name might no longer mean one of them.
        fixed = anchor_names(players).get(leaderboard.anchor or "")
        anchor = (players[fixed].full_name, anchor[1]) if anchor and fixed is not None else None
        players = [replace(player, shown=True) for player in players]
        leaderboard = rate_board(store, replace(columns, players=players), anchor=anchor)
    index = anchor_names(players)
    return {(players[index[row.bot]].name, row.version): row for row in leaderboard.rows}


def _entrants(
    columns: Columns, picks: list[highlights.Picks], match: Callable[[int], MatchSummary]
) -> Callable[[int], Entrant]:
    count, owner, seats = len(columns.players), columns.player.ravel(), columns.seats.ravel()
    decisions = np.bincount(owner, seats["decisions"], count)
    thinking = np.bincount(owner, seats["thinking"], count)
    slowest: Floats = np.zeros(count)
    np.maximum.at(slowest, owner, seats["slowest"].astype(np.float64))
    # Copies of a bot that have the same kind of fault in one match count once.
    faulty = np.flatnonzero(seats["fault"])
    kinds = owner[faulty] * len(FAULT_CODES) + seats["fault"][faulty]
    size = count * len(FAULT_CODES)
    distinct = np.unique(faulty // columns.board.seats * size + kinds) % max(size, 1)
    faults = np.bincount(distinct, minlength=size).reshape(count, len(FAULT_CODES))

    def entrant(player: int) -> Entrant:
        return Entrant(
            name=columns.players[player].name,
            decisions=int(decisions[player]),
            thinking=float(thinking[player]),
            slowest=float(slowest[player]),
            faults={
                str(kind): times
                for kind, times in zip(FAULT_CODES, faults[player].tolist(), strict=True)
                if times
            },
            matches=[
                (result, match(row)) for result, rows in picks[player].items() for row in rows
            ],
        )

    return entrant
