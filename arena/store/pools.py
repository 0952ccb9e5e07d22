"""Keeps each board's pool of starts in a results database."""

import sqlite3
from typing import cast

from arena.lineups import Lineup
from arena.starts.pool import NO_POOL, Pool
from engine import replay
from engine.start import Start


def read_pool(sql: sqlite3.Connection, board: str, known: Pool = NO_POOL) -> Pool:
    """A large book is slow to read, so `known` is returned if it is still the stored pool."""
    query = "SELECT random_moves, variations, book, digest FROM pools WHERE board = ?"
    if (facts := sql.execute(query, [board]).fetchone()) is None:
        return NO_POOL
    if facts == _facts(known):
        return known
    rows = sql.execute(
        "SELECT name, map, position, moves FROM starts WHERE board = ? ORDER BY place", [board]
    )
    starts = (
        Start(name, data, position, cast(tuple[int, ...], tuple(replay.unpack(moves))))
        for name, data, position, moves in rows
    )
    return Pool(tuple(starts), *facts)


def write_pool(sql: sqlite3.Connection, board: str, pool: Pool) -> None:
    sql.execute("DELETE FROM pools WHERE board = ?", [board])
    sql.execute("DELETE FROM starts WHERE board = ?", [board])
    if pool is NO_POOL:
        return
    sql.execute("INSERT INTO pools VALUES (?, ?, ?, ?, ?)", [board, *_facts(pool)])
    rows = (
        (board, place, start.name, start.map, start.position, replay.pack(start.moves))
        for place, start in enumerate(pool.starts)
    )
    sql.executemany("INSERT INTO starts VALUES (?, ?, ?, ?, ?, ?)", rows)


def openings_ran_out(sql: sqlite3.Connection, board: str, pool: Pool) -> str | None:
    """A warning, if a line-up has played more groups than the pool has openings."""
    if not pool.has_openings:
        return None
    (groups,) = sql.execute(
        "SELECT max((SELECT count(*) FROM matches WHERE lineup = id AND rotation = 0))"
        " FROM lineups WHERE board = ?",
        [board],
    ).fetchone()
    return pool.ran_out(board) if (groups or 0) > pool.size else None


def stored_counters(sql: sqlite3.Connection, lineup: Lineup) -> list[int]:
    query = "SELECT counter FROM matches WHERE lineup = ? AND rotation = 0"
    return [counter for (counter,) in sql.execute(query, [lineup.id])]


def _facts(pool: Pool) -> tuple[int, int, str, str]:
    return pool.random_moves, pool.variations, pool.book, pool.digest
