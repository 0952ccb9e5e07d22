"""A board's whole groups as arrays, from which leaderboards and reports are made."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.lineups import Lineup, MatchId, Quota
from arena.store.reader import Reader
from arena.store.records import SEAT_FIELDS, BoardFacts
from leaderboards.leaderboard import Leaderboard, rate
from leaderboards.results import Player, Results

_SEAT = np.dtype(list(SEAT_FIELDS))


@dataclass(frozen=True)
class Columns:
    """Each array has a row for each match, and those of a group are together."""

    board: BoardFacts
    keys: list[str]
    """NAME@VERSION for each of `players`."""
    players: list[Player]
    lineups: list[Lineup]
    lineup: NDArray[np.int32]
    """Indexes `lineups`."""
    counter: NDArray[np.int64]
    rotation: NDArray[np.int32]
    player: NDArray[np.int32]
    """Has a column for each seat, and indexes `players`."""
    seats: NDArray[Any]
    """Has a column for each seat, with the fields of SEAT_FIELDS."""
    unrated: int
    """How many more matches are stored, in groups that are not yet whole."""

    def match_id(self, row: int) -> MatchId:
        lineup = self.lineups[self.lineup[row]]
        return MatchId(lineup.id, int(self.counter[row]), int(self.rotation[row]))

    def results(self) -> Results:
        seats = self.seats.ravel()
        return Results(
            board=self.board.name,
            players=self.players,
            roles=self.board.roles,
            match=np.arange(len(self.counter)).repeat(self.board.seats),
            group=np.cumsum(self.rotation == 0).repeat(self.board.seats),
            player=self.player.ravel(),
            role=seats["role"],
            team=seats["side"],
            rank=seats["rank"],
            fault=seats["fault"] > 0,
            # A fault is at a decision too.
            decisions=int(seats["decisions"].sum()) + int(np.count_nonzero(seats["fault"]))
            if len(seats)
            else None,
        )


def read_columns(store: Reader, board: str, within: Quota | None = None) -> Columns:
    """The board's whole groups, or only those that a quota names."""
    facts, versions = store.boards()[board], store.versions()
    lineups, counters, rotations, seats, unrated = [], [], [], [], 0
    for lineup in store.lineups(board):
        most = 1 << 62 if within is None else within.get(lineup, 0)
        whole, records, stored = _whole_groups(store, lineup, most, facts.seats)
        unrated += stored - len(records)
        if len(whole):
            lineups.append(lineup)
            counters.append(whole.repeat(lineup.rotations))
            rotations.append(np.arange(len(records), dtype=np.int32) % lineup.rotations)
            seats.append(records)
    keys = sorted({key for lineup in lineups for key in lineup.members})
    index = {key: number for number, key in enumerate(keys)}
    players = [
        np.array([index[key] for key in lineup.members], np.int32)[records["member"]]
        for lineup, records in zip(lineups, seats, strict=True)
    ]
    return Columns(
        board=facts,
        keys=keys,
        players=[
            Player(each.package.name, each.package.version, each.shown, each.remote)
            for each in map(versions.__getitem__, keys)
        ],
        lineups=lineups,
        lineup=np.arange(len(lineups), dtype=np.int32).repeat([len(each) for each in seats]),
        counter=np.concatenate([np.empty(0, np.int64), *counters]),
        rotation=np.concatenate([np.empty(0, np.int32), *rotations]),
        player=np.concatenate([np.empty((0, facts.seats), np.int32), *players]),
        seats=np.frombuffer(b"".join(each.tobytes() for each in seats), _SEAT).reshape(
            -1, facts.seats
        ),
        unrated=unrated,
    )


def _whole_groups(
    store: Reader, lineup: Lineup, most: int, seats: int
) -> tuple[NDArray[np.int64], NDArray[Any], int]:
    """The counters of the whole groups, their matches' seats, and how many matches are stored."""
    # Joined in SQLite, the rows cost a fraction of what they would one by one in Python.
    found, packed = store.sql.execute(
        "SELECT group_concat(counter * :rotations + rotation),"
        " CAST(group_concat(seats, '') AS BLOB)"
        " FROM matches WHERE lineup = :lineup AND counter < :most",
        {"lineup": lineup.id, "rotations": lineup.rotations, "most": most},
    ).fetchone()
    places = np.fromstring(found or "", np.int64, sep=",")
    order = places.argsort()
    counters, sizes = np.unique(places[order] // lineup.rotations, return_counts=True)
    is_whole = sizes == lineup.rotations
    rows = np.frombuffer(packed or b"", np.uint8).reshape(-1, seats * _SEAT.itemsize)
    return counters[is_whole], rows[order[is_whole.repeat(sizes)]].view(_SEAT), len(places)


def rate_board(store: Reader, columns: Columns, **options: Any) -> Leaderboard:
    """The board's leaderboard, with notes on what the store knows and a table can't."""
    leaderboard = rate(columns.results(), **options)
    versions = store.versions()
    notes = [
        str(exclusion)
        for exclusion in store.exclusions()
        if exclusion.board == columns.board.name and versions[exclusion.bot].shown
    ]
    if columns.unrated:
        notes.append(f"Not rated until the rest of their groups is played: {columns.unrated:,}.")
    return replace(leaderboard, notes=[*leaderboard.notes, *notes])
