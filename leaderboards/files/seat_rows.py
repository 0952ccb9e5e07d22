"""Turns a table with a row for each seat into results, and refuses whatever is ambiguous."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from leaderboards.files.same_games import with_repeats
from leaderboards.files.table import MISSING, BadTable, Column, Table, is_missing, quoted
from leaderboards.rating import notes
from leaderboards.rating.outcomes import combine, number
from leaderboards.rating.results import BoardResults, Flags, Floats, Ints, RatedBot

COLUMNS = (
    *("match", "bot", "rank", "score"),
    *("board", "group", "seat", "version", "role", "team", "fault", "measure", "same_game"),
)
DEFAULT_BOARD = "results"

MAX_NAME = 200
MAX_BOARDS = 1000
MAX_PLAYERS = 2000
MAX_ROLES = 500
MAX_SEATS = 1000
MAX_SEAT_PAIRS = 200_000_000

_WHOLE = re.compile(r"(\d+)[.,]0+")
_RANK = re.compile(r"(\d{1,9}(?:[.,]\d+)?)(?:\.|st|nd|rd|th)?", re.ASCII | re.IGNORECASE)
_NO_FAULT = MISSING | {"0", "f", "false", "n", "no"}


def has_seats(headings: Sequence[str]) -> bool:
    """Whether these are the headings of a file with a row for each seat."""
    found = set(wanted(headings))
    return {"match", "bot"} <= found and bool({"rank", "score"} & found)


def wanted(headings: Sequence[str]) -> list[str]:
    found = Counter(map(str.casefold, headings))
    if found["rank"] and found["score"] > 1:  # The ranks are enough to rate such a file.
        del found["score"]
    return [name for name in COLUMNS if name in found]


def to_results(
    table: Table, by_score: bool | None, ranks_from_zero: bool
) -> tuple[list[BoardResults], list[str]]:
    """Returns the results of each board in order of name, and remarks on how they were read.

    If `by_score` is None, the column "measure" says which boards are ranked by score.
    """
    seats = _SeatTable(table, by_score, ranks_from_zero)
    return seats.boards(), seats.remarks


class _SeatTable:
    """Checks the columns of a table, and turns them into numbers."""

    def __init__(self, table: Table, by_score: bool | None, ranks_from_zero: bool) -> None:
        self.lines, self._refuse = table.lines, table.refuse
        self.remarks: list[str] = []
        self.cells = dict.fromkeys(COLUMNS, Column.filled("", len(self.lines))) | {**table.columns}
        for name in ("match", "group", "seat", "team", "fault"):
            self.cells[name] = self.cells[name].map(_without_decimals)
        self.cells["team"] = self.cells["team"].map(str.casefold)
        self.bare = ~(self.cells["seat"].where(bool) | self.cells["team"].where(bool))
        """The rows with no seat and no team, where nothing shows that a repeat is intended."""
        self.by_score: Flags = self.cells["measure"].where(
            lambda value: value.casefold() == "score" if by_score is None else by_score
        )
        self.has_ranks = "rank" in table.columns
        self.zero_may_be_a_loss = self.has_ranks and not ranks_from_zero

    def boards(self) -> list[BoardResults]:
        if not len(self.lines):
            none = np.zeros(0, dtype=np.int64)
            return [
                BoardResults(DEFAULT_BOARD, [], [], none, none, none, none, none, none, none > 0)
            ]
        self._check_cells()
        cells, rows = self.cells, np.arange(len(self.lines))
        match = number(combine((cells["board"].codes, cells["match"].codes)))
        score = self._scores()
        place = self._places() if self.has_ranks else -score
        rank = np.unique(place, return_inverse=True)[1]
        # A seat with no team is a side of its own, and a match with no group a group of its own.
        team = np.where(cells["team"].where(bool), cells["team"].codes, -1 - rows)
        group = np.where(cells["group"].where(is_missing), -1 - match, cells["group"].codes)
        fault = cells["fault"].where(lambda value: value.casefold() not in _NO_FAULT)
        self._check_matches(match, group, team, rank)

        codes = np.unique(cells["board"].codes)
        _limit(len(codes), MAX_BOARDS, "boards in the file")
        boards = []
        for code in codes:
            on = np.flatnonzero(cells["board"].codes == code)
            players, player = self._players(on)
            roles, role = _distinct(cells["role"], on)
            _check_work(number(match[on]), role)
            name = cells["board"].values[code] or DEFAULT_BOARD
            columns = match[on], group[on], player, role, team[on], rank[on], fault[on]
            results = BoardResults(
                name,
                players,
                roles,
                *columns,
                notes=list(self._doubts(on, match[on], player, place[on])),
                score=None if np.isnan(score[on]).any() else score[on],
                by_score=bool(self.by_score[on].all()),
            )
            game = cells["same_game"].take(on)
            boards.append(with_repeats(results, game.codes, ~game.where(is_missing)))
        return sorted(boards, key=lambda results: results.board)

    def _scores(self) -> Floats:
        """Returns NaN for no score. Bad scores are an error only where the ranking needs them."""
        needed = self.by_score | (not self.has_ranks)
        if not self.has_ranks:
            self.remarks.append('There is no column "rank", so the higher score wins.')
        try:
            score = Table(self.cells, self.lines).numbers("score")
        except BadTable as error:
            if needed.any():
                raise
            self.remarks.append(f"The scores are not used, because of {error}")
            return np.full(len(self.lines), np.nan)
        self._refuse(
            needed & np.isnan(score),
            lambda _: "the score is missing, and the ranking needs it. Fill it in.",
        )
        return score

    def _check_cells(self) -> None:
        has_boards = self.cells["board"].where(bool).any()
        for name in ["match", "bot", *["rank"] * self.has_ranks, *["board"] * bool(has_boards)]:
            self._check_filled(name)
        for name in ("board", "bot", "version", "role"):
            self._check_names(name)

    def _check_filled(self, name: str) -> None:
        self._refuse(
            ~self.cells[name].where(bool),
            lambda _: f"the {name} is missing. Fill it in, or remove the row.",
        )

    def _check_names(self, name: str) -> None:
        column = self.cells[name]
        self._refuse(
            column.where(lambda value: len(value) > MAX_NAME),
            lambda _: f"the {name} is over the limit of {MAX_NAME} characters. Shorten it.",
        )
        first = _first_like(column.map(lambda value: " ".join(value.casefold().split())).codes)
        self._refuse(
            column.codes != column.codes[first],
            lambda row: (
                f"the {name} {quoted(column[row])} differs only in case or spacing from "
                f"{quoted(column[first[row]])} on line {self.lines[first[row]]}. "
                "Spell them alike if they are the same, or else rename one."
            ),
        )

    def _places(self) -> Floats:
        column = self.cells["rank"]
        self._refuse(
            ~column.where(_RANK.fullmatch),
            lambda row: (
                f"the rank {quoted(column[row])} is not a place. Write 1 for first, 2 for second "
                "and so on, with equal numbers for a tie."
            ),
        )
        return column.floats(
            lambda value: (
                float(rank[1].replace(",", ".")) if (rank := _RANK.fullmatch(value)) else 0
            )
        )

    def _check_matches(self, match: Ints, group: Ints, team: Ints, rank: Ints) -> None:
        cells, lines = self.cells, self.lines

        def named(name: str, row: int) -> str:
            return f"{name} {quoted(cells[name][row])}"

        seats = np.bincount(match)[match]
        self._refuse(
            seats == 1,
            lambda row: f"{named('match', row)} has only this row. Give it a row for each seat.",
        )
        self._refuse(
            seats > MAX_SEATS,
            lambda row: (
                f"{named('match', row)} has {seats[row]:,} rows, over the limit of "
                f"{MAX_SEATS:,}. Give each match an id of its own."
            ),
        )
        same_seat = _first_like(combine((match, cells["seat"].codes)))
        self._refuse(
            cells["seat"].where(bool) & (same_seat != np.arange(len(match))),
            lambda row: (
                f"{named('seat', row)} of {named('match', row)} is also on line "
                f"{lines[same_seat[row]]}. Remove the repeat, or give each match an id of its own."
            ),
        )
        same_match = _first_like(match)
        self._refuse(
            group != group[same_match],
            lambda row: (
                f"{named('match', row)} is in {named('group', row)} here but in "
                f"{named('group', same_match[row])} on line {lines[same_match[row]]}. "
                "Give each match one group, and an id of its own."
            ),
        )
        same_team, place = (
            _first_like(combine((match, team))),
            "rank" if self.has_ranks else "score",
        )
        self._refuse(
            rank != rank[same_team],
            lambda row: (
                f"{named('team', row)} of {named('match', row)} has {named(place, row)} here but "
                f"{named(place, same_team[row])} on line {lines[same_team[row]]}. "
                "A team wins or loses together: give it one rank, or leave the team blank."
            ),
        )

    def _doubts(self, rows: Ints, match: Ints, player: Ints, place: Floats) -> Iterator[str]:
        """Yields notes on what is valid in one board's rows, but is usually a mistake."""
        cells = self.cells
        if self.zero_may_be_a_loss and np.array_equal(np.unique(place), (0, 1)):
            yield notes.ZERO_AND_ONE
        bare = self.bare[rows]
        if not bare.any():
            return
        rows, match = rows[bare], match[bare]
        first = _first_like(combine((match, player[bare])))
        repeats = np.flatnonzero(first != np.arange(len(rows)))
        if len(repeats):
            row, earlier = int(rows[repeats[0]]), int(rows[first[repeats[0]]])
            yield notes.reused_id(
                quoted(cells["match"][row]),
                cells["bot"][row],
                (int(self.lines[earlier]), int(self.lines[row])),
                len(np.unique(match[repeats])),
            )

    def _players(self, rows: Ints) -> tuple[list[RatedBot], Ints]:
        names, name = _distinct(self.cells["bot"], rows)
        versions, version = _distinct(self.cells["version"], rows)
        _, first, player = np.unique(
            combine((name, version)), return_index=True, return_inverse=True
        )
        _limit(len(first), MAX_PLAYERS, "bots on one board")
        return [RatedBot(names[name[row]], versions[version[row]]) for row in first], player


def _without_decimals(value: str) -> str:
    whole = value.endswith("0") and _WHOLE.fullmatch(value)
    return whole[1] if whole else value


def _first_like(keys: Ints) -> Ints:
    """Returns, for each row, the first row with the same key."""
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return first[inverse]


def _distinct(column: Column, rows: Ints) -> tuple[list[str], Ints]:
    """Returns the sorted values of these rows, and each row's index among them."""
    codes = column.codes[rows]
    used = sorted(np.unique(codes).tolist(), key=column.values.__getitem__)
    index = np.zeros(len(column.values), dtype=np.int64)
    index[used] = np.arange(len(used))
    return [column.values[code] for code in used], index[codes]


def _check_work(match: Ints, role: Ints) -> None:
    """Refuses a board whose fit would need too much memory or time."""
    seats = np.bincount(match)
    _limit(int(np.sum(seats * (seats - 1) // 2)), MAX_SEAT_PAIRS, "pairs of seats on one board")
    dealt = number(combine((match, role)))
    terms = number(combine((role, np.bincount(dealt)[dealt])))
    _limit(int(terms.max()) + 1, MAX_ROLES, "roles on one board")


def _limit(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise BadTable(f"there are {count:,} {what}, over the limit of {limit:,}. Split the file.")
