"""A board's whole groups as arrays, from which leaderboards and reports are made."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.lineups import Lineup, MatchId, Quota
from arena.store.reader import ResultsReader
from arena.store.records import SEAT_FIELDS, BoardInfo, describe_unrated, is_complete
from arena.store.scores import read_scores
from engine.scoring import Measure
from leaderboards.rate import Leaderboard, rate
from leaderboards.results import Floats, RatedBot, Results

_SEAT = np.dtype(list(SEAT_FIELDS))


@dataclass(frozen=True)
class Columns:
    """Each array has a row for each match, and those of a group are together."""

    board: BoardInfo
    keys: list[str]
    """NAME@VERSION for each of `players`."""
    players: list[RatedBot]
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
    scores: Floats | None = None
    """Has a column for each seat. It is None unless every match has scores."""

    def match_id(self, row: int) -> MatchId:
        lineup = self.lineups[self.lineup[row]]
        return MatchId(lineup.id, int(self.counter[row]), int(self.rotation[row]))

    def results(self) -> Results:
        seats = self.seats.ravel()
        # Rating passes over these many times, and a field of wide records is slow to pass over.
        role, side, rank, fault = (seats[name].copy() for name in ("role", "side", "rank", "fault"))
        return Results(
            board=self.board.name,
            players=self.players,
            roles=self.board.roles,
            match=np.arange(len(self.counter), dtype=np.int32).repeat(self.board.seats),
            group=np.cumsum(self.rotation == 0, dtype=np.int32).repeat(self.board.seats),
            player=self.player.ravel(),
            role=role,
            team=side,
            rank=rank,
            fault=fault > 0,
            # A fault is at a decision too.
            decisions=int(seats["decisions"].sum()) + int(np.count_nonzero(fault))
            if len(seats)
            else None,
            score=None if self.scores is None else self.scores.ravel(),
            by_score=self.board.measure is Measure.SCORE,
        )


def read_columns(store: ResultsReader, board: str, within: Quota | None = None) -> Columns:
    """The board's whole groups, or only those that a quota names."""
    facts, versions = store.boards()[board], store.versions()
    # Gathered in one growing buffer, the seats are never in memory twice.
    lineups, counters, packed, unrated = [], [], bytearray(), 0
    for lineup in store.lineups(board):
        most = 1 << 62 if within is None else within.get(lineup, 0)
        whole, records, stored = _whole_groups(store, lineup, most, facts.seats)
        unrated += stored - len(records)
        if len(whole):
            lineups.append(lineup)
            counters.append(whole.repeat(lineup.rotations))
            packed += records.data
    seats = np.frombuffer(packed, _SEAT).reshape(-1, facts.seats)
    keys = sorted({key for lineup in lineups for key in lineup.members})
    index = {key: number for number, key in enumerate(keys)}
    members = np.zeros((len(lineups), facts.seats), np.int32)
    for row, lineup in zip(members, lineups, strict=True):
        row[: len(lineup.members)] = [index[key] for key in lineup.members]
    sizes = np.array([len(each) for each in counters], np.int32)
    rotations = np.array([lineup.rotations for lineup in lineups], np.int32)
    which = np.arange(len(lineups), dtype=np.int32).repeat(sizes)
    place = np.arange(len(which), dtype=np.int32) - (sizes.cumsum(dtype=np.int32) - sizes)[which]
    counter, rotation = np.concatenate([np.empty(0, np.int64), *counters]), place % rotations[which]
    return Columns(
        board=facts,
        keys=keys,
        players=[
            RatedBot(each.package.name, each.package.version, each.shown, each.remote)
            for each in map(versions.__getitem__, keys)
        ],
        lineups=lineups,
        lineup=which,
        counter=counter,
        rotation=rotation,
        player=members[which[:, None], seats["member"]],
        seats=seats,
        unrated=unrated,
        scores=read_scores(store, lineups, which, counter, rotation, seats["score"]),
    )


def _whole_groups(
    store: ResultsReader, lineup: Lineup, most: int, seats: int
) -> tuple[NDArray[np.int64], NDArray[np.uint8], int]:
    """The counters of the whole groups, their matches' packed seats, and how many are stored."""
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
    is_whole = is_complete(lineup, sizes)
    rows = np.frombuffer(packed or b"", np.uint8).reshape(-1, seats * _SEAT.itemsize)
    return counters[is_whole], rows[order[is_whole.repeat(sizes)]], len(places)


def rate_board(store: ResultsReader, columns: Columns, **options: Any) -> Leaderboard:
    """The board's leaderboard, with notes on what the store knows and a table can't."""
    leaderboard = rate(columns.results(), **options)
    versions = store.versions()
    notes = [
        str(exclusion)
        for exclusion in store.exclusions()
        if exclusion.board == columns.board.name and versions[exclusion.bot].shown
    ]
    if columns.unrated:
        notes.append(describe_unrated(columns.unrated))
    return replace(leaderboard, notes=[*leaderboard.notes, *notes])
