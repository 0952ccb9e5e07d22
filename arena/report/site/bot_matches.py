"""Gathers what only a served site shows of a bot: all its matches, and its rating over time."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from arena.report.queries.matches import MatchFilter, MatchResult, fitting_seats, label_versions
from arena.report.site.boards import describe_match
from arena.store.columns import Columns
from arena.store.reader import ResultsReader
from leaderboards.rating.history import RatingPoint, elo_histories, score_histories
from leaderboards.rating.results import Floats
from leaderboards.site.content import (
    BoardReport,
    ListFilter,
    MatchList,
    MatchSummary,
    SeatResult,
    SiteData,
)

PAGE_SIZE = 50
QUERY_KEYS = "board", "opponent", "role", "result", "fault", "page"
"""All that a list of matches reads from its address."""
_RESULTS = {"win": MatchResult.WON, "draw": MatchResult.DREW, "loss": MatchResult.LOST}
_FAULTS = {"yes": True, "no": False}
_SHOWN_FIRST = (SeatResult.FORFEIT, SeatResult.WIN, SeatResult.DRAW, SeatResult.LOSS)
"""Which result is shown where copies of the bot had different ones."""


@dataclass(frozen=True, kw_only=True)
class ServedSiteData(SiteData):
    """It keeps each board's matches with their times, so that no page has to read them all."""

    columns: Mapping[str, Columns]


class BotMatches:
    def __init__(self, store: ResultsReader, site: ServedSiteData) -> None:
        self._store = store
        self._boards = [(board, site.columns[board.name]) for board in site.boards]
        self._labels = label_versions(
            f"{name}@{each.version}"
            for name, versions in site.bots.items()
            for each in versions
            if each.current
        )

    def histories(self, name: str) -> dict[str, dict[str, list[RatingPoint]]]:
        """For each board, a line for each version of the bot."""
        return {board.name: _lines(name, board, own) for board, own in self._played(name)}

    def listing(self, name: str, query: Mapping[str, str]) -> MatchList:
        played = self._played(name)
        options = _options(name, played)
        chosen = {key: query[key] for key in options if query.get(key) in options[key]}
        problems = [
            f'The {key} "{query[key][:100]}" is not in the list, so that filter is left out.'
            for key in options
            if query.get(key) and key not in chosen
        ]
        wanted = MatchFilter(
            board=chosen.get("board"),
            bot=name,
            against=chosen.get("opponent"),
            role=chosen.get("role"),
            results=[_RESULTS[chosen["result"]]] if "result" in chosen else tuple(MatchResult),
            faulted=_FAULTS.get(chosen.get("fault", "")),
        )
        fits = [fitting_seats(own, wanted) for _, own in played]
        rows = [np.flatnonzero(seats.any(axis=1)) for seats in fits]
        which = np.arange(len(played)).repeat(list(map(len, rows)))
        row = np.concatenate([np.zeros(0, np.int64), *rows])
        times = (_times(own)[found] for (_, own), found in zip(played, rows, strict=True))
        newest = np.argsort(np.concatenate([np.zeros(0), *times]), kind="stable")[::-1]
        pages = max(math.ceil(len(row) / PAGE_SIZE), 1)
        page = min(_page_number(query.get("page", "")), pages)

        def describe(place: int) -> tuple[BoardReport, SeatResult, MatchSummary]:
            (board, own), seats = played[which[place]], fits[which[place]][row[place]]
            match = describe_match(self._store.match(own.match_id(row[place])), self._labels)
            results = (match.seats[seat].result for seat in np.flatnonzero(seats).tolist())
            return board, min(results, key=_SHOWN_FIRST.index), match

        filters = [ListFilter(key, values, chosen.get(key)) for key, values in options.items()]
        matches = list(map(describe, newest[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]))
        return MatchList(name, filters, problems, len(row), page, pages, matches)

    def _played(self, name: str) -> list[tuple[BoardReport, Columns]]:
        """The boards that any version of the bot has played, each with only its matches."""
        played = []
        for board, columns in self._boards:
            is_own = np.array([player.name == name for player in columns.players], np.bool_)
            if is_own.any():
                rows = np.flatnonzero(is_own.take(columns.player)) // columns.board.seats
                played.append((board, columns.take(rows[np.diff(rows, prepend=-1) > 0])))
        return played


def _options(name: str, played: Sequence[tuple[BoardReport, Columns]]) -> dict[str, list[str]]:
    met = {
        own.players[player].name
        for _, own in played
        for player in np.flatnonzero(np.bincount(own.player.ravel()))
    }
    return {
        "board": [board.name for board, _ in played],
        "opponent": sorted(met - {name}, key=lambda other: (other.casefold(), other)),
        "role": sorted({role for _, own in played for role in own.board.roles}),
        "result": list(_RESULTS),
        "fault": list(_FAULTS),
    }


def _page_number(text: str) -> int:
    return max(int(text[:12]), 1) if text.isdecimal() else 1


def _times(columns: Columns) -> Floats:
    assert columns.played_at is not None
    return columns.played_at


def _lines(name: str, board: BoardReport, own: Columns) -> dict[str, list[RatingPoint]]:
    matches = {
        index: np.flatnonzero((own.player == index).any(axis=1))
        for index, player in enumerate(own.players)
        if player.name == name
    }
    if not board.game.by_score:
        rows = [board.versions[player.name, player.version] for player in own.players]
        advantages = board.leaderboard.advantages
        lines = elo_histories(own.results(), _times(own), matches, rows, advantages)
    elif own.scores is not None:
        lines = score_histories(own.scores, own.player, _times(own), matches)
    else:
        return {}
    return {own.players[player].version: points for player, points in lines}
