"""Reads a board's complete groups as arrays, from which leaderboards and reports are made."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.lineups import Lineup, MatchId, Quota
from arena.store.leaderboard_cache import cached
from arena.store.reader import ResultsReader
from arena.store.records import SEAT_FIELDS, BoardInfo, StoredVersion, describe_unrated, is_complete
from arena.store.sameness import with_sameness
from arena.store.scores import read_scores
from engine.scoring import Measure
from leaderboards.rating.outcomes import combine, run_starts
from leaderboards.rating.rate import DEFAULT_PRIOR_SD, Leaderboard, rate
from leaderboards.rating.results import BoardResults, Floats, Ints, RatedBot

MIN_CACHED_MATCHES = 50_000
"""A smaller board is rated in a fraction of a second, so its leaderboard is not cached."""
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
    """How many more matches are stored, in groups that are not yet complete."""
    scores: Floats | None = None
    """Has a column for each seat. It is None unless every match has scores."""
    played_at: Floats | None = None
    """Seconds since 1970, or 0 for a match of format 1. It is None unless times were asked for."""

    def take(self, rows: Ints) -> "Columns":
        """Only these matches, with the same players and line-ups."""
        arrays = {key: each for key, each in vars(self).items() if isinstance(each, np.ndarray)}
        taken: dict[str, Any] = {key: array[rows] for key, array in arrays.items()}
        return replace(self, **taken)

    def match_id(self, row: int) -> MatchId:
        lineup = self.lineups[self.lineup[row]]
        return MatchId(lineup.id, int(self.counter[row]), int(self.rotation[row]))

    def results(self) -> BoardResults:
        seats = self.seats.ravel()
        # Rating reads these many times, and a compact copy is much faster to read than a field.
        role, side, rank, fault = (seats[name].copy() for name in ("role", "side", "rank", "fault"))
        return BoardResults(
            board=self.board.name,
            players=self.players,
            roles=self.board.roles,
            match=np.arange(len(self.counter), dtype=np.int32).repeat(self.board.seats),
            group=np.cumsum(self.rotation == 0, dtype=np.int32).repeat(self.board.seats),
            player=self.player.ravel(),
            role=role,
            side=side,
            rank=rank,
            fault=fault > 0,
            # A seat that faulted was asked for a decision, so a fault counts as one.
            decisions=int(seats["decisions"].sum()) + int(np.count_nonzero(fault))
            if len(seats)
            else None,
            score=None if self.scores is None else self.scores.ravel(),
            by_score=self.board.measure is Measure.SCORE,
        )


def read_columns(
    store: ResultsReader, board: str, within: Quota | None = None, *, timed: bool = False
) -> Columns:
    """Reads the board's complete groups, or only those that a quota names."""
    info, lineups = store.boards()[board], store.lineups(board, store.disqualified())
    return read_lineups(store, info, store.versions(), lineups, within, timed=timed)


def read_lineups(
    store: ResultsReader,
    info: BoardInfo,
    versions: Mapping[str, StoredVersion],
    lineups: list[Lineup],
    within: Quota | None = None,
    *,
    timed: bool = False,
) -> Columns:
    """Like `read_columns`, for some of a board's line-ups."""
    which, counter, rotation, packed, times = _read_matches(
        store, lineups, within, info.seats, timed
    )
    stored = len(which)
    rows = _complete_groups(lineups, which, counter, rotation)
    # Copying a row as plain bytes is much faster than copying it field by field.
    seats = packed[rows].view(_SEAT).reshape(-1, info.seats)
    del packed
    used, renumbered = np.unique(which[rows], return_inverse=True)
    lineups, which = [lineups[index] for index in used], renumbered.astype(np.int32)
    counter, rotation = counter[rows], rotation[rows]
    keys = sorted({key for lineup in lineups for key in lineup.members})
    index = {key: number for number, key in enumerate(keys)}
    members = np.zeros((len(lineups), info.seats), np.int32)
    for row, lineup in zip(members, lineups, strict=True):
        row[: len(lineup.members)] = [index[key] for key in lineup.members]
    return Columns(
        board=info,
        keys=keys,
        players=[
            RatedBot(version.package.name, version.package.version, version.shown, version.remote)
            for version in map(versions.__getitem__, keys)
        ],
        lineups=lineups,
        lineup=which,
        counter=counter,
        rotation=rotation,
        player=members[which[:, None], seats["member"]],
        seats=seats,
        unrated=stored - len(rows),
        scores=read_scores(store, lineups, which, counter, rotation, seats["score"]),
        played_at=times[rows] if timed else None,
    )


def _read_matches(
    store: ResultsReader, lineups: list[Lineup], within: Quota | None, seats: int, timed: bool
) -> tuple[NDArray[np.int32], NDArray[np.int64], NDArray[np.int32], NDArray[np.void], Floats]:
    """Each stored match's index in `lineups`, its counter, rotation, packed seats and time."""
    sizes, places, times, packed = [], [], [], bytearray()
    milliseconds = "group_concat(CAST(coalesce(played_at, 0) * 1000 AS INTEGER))" if timed else "0"
    for lineup in lineups:
        groups = 1 << 62 if within is None else within.get(lineup, 0)
        # SQLite joins the rows far faster than Python could read them one by one.
        # Before version 3.37 it cuts a blob at a zero byte when it joins it, so we ask for hex.
        size, numbers, records, when = store.sql.execute(
            "SELECT count(*), group_concat(counter * :rotations + rotation),"
            f" group_concat(hex(seats), ''), {milliseconds}"
            " FROM matches WHERE lineup = :lineup AND counter < :groups",
            {"lineup": lineup.id, "rotations": lineup.rotations, "groups": groups},
        ).fetchone()
        sizes.append(size)
        if size:
            places.append(numbers)
            times.append(str(when))
            packed += bytes.fromhex(records)
    which = np.arange(len(lineups), dtype=np.int32).repeat(sizes)
    rotations = np.array([lineup.rotations for lineup in lineups], np.int32)
    counter, rotation = np.divmod(
        np.fromstring(",".join(places), np.int64, sep=","), rotations[which]
    )
    rows = np.frombuffer(packed, (np.void, seats * _SEAT.itemsize))
    seconds = np.fromstring(",".join(times), np.int64, sep=",") / 1000
    return which, counter, rotation.astype(np.int32), rows, seconds


def _complete_groups(lineups: list[Lineup], which: Ints, counter: Ints, rotation: Ints) -> Ints:
    """The rows of the matches whose groups are complete, by line-up, counter and rotation."""
    if not len(which):
        return which
    order = np.argsort(combine((which, counter, rotation)), kind="stable")
    starts = np.flatnonzero(run_starts(which[order]) | run_starts(counter[order]))
    sizes = np.diff(starts, append=len(order))
    by_lineup = np.split(sizes, np.searchsorted(which[order[starts]], range(1, len(lineups))))
    complete = np.concatenate(list(map(is_complete, lineups, by_lineup)))
    return order.compress(complete.repeat(sizes))


def rate_board(
    store: ResultsReader,
    columns: Columns,
    *,
    prior_sd: float = DEFAULT_PRIOR_SD,
    anchor: tuple[str, float] | None = None,
) -> Leaderboard:
    """The board's leaderboard, with notes on the bots and matches that are left out of it."""

    def compute() -> Leaderboard:
        return rate(with_sameness(store, columns), prior_sd=prior_sd, anchor=anchor)

    if len(columns.counter) < MIN_CACHED_MATCHES:
        leaderboard = compute()
    else:
        settings = repr([columns.board, columns.players, float(prior_sd), anchor]).encode()
        arrays = columns.lineup, columns.rotation, columns.player, columns.seats, columns.scores
        contents = (array.view(np.uint8).data for array in arrays if array is not None)
        leaderboard = cached(compute, [settings, *contents])
    versions = store.versions()
    notes = [
        str(exclusion)
        for exclusion in store.exclusions()
        if exclusion.board == columns.board.name and versions[exclusion.bot].shown
    ]
    if columns.unrated:
        notes.append(describe_unrated(columns.unrated))
    return replace(leaderboard, notes=[*leaderboard.notes, *notes])
