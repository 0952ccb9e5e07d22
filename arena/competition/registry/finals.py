"""The attempts at each final, and the points that they gave."""

import json
from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np
from pydantic import TypeAdapter

from arena.competition.registry.records import Attempt, FinalState, Flaw, Points
from arena.competition.registry.registry import Registry
from leaderboards.rating.standings import DRAWS, Placing, Standings

_STANDINGS = TypeAdapter(Standings)
_CHANGING = {"id", "round", "state", "left_out"}


def attempts(registry: Registry) -> list[Attempt]:
    """Returns all that were not abandoned, oldest first."""
    query = "SELECT id, round, state, left_out, facts FROM finals WHERE state != ? ORDER BY id"
    return [
        Attempt(id=id, round=round, state=state, left_out=json.loads(left_out), **json.loads(facts))
        for id, round, state, left_out, facts in registry.select(query, FinalState.ABANDONED)
    ]


def begin(registry: Registry, attempt: Attempt) -> Attempt:
    """Stores a new attempt in place of any unfinished one of its round, and gives it its id."""
    with registry.transaction() as sql:
        query = "UPDATE finals SET state = ? WHERE round = ? AND state = ?"
        sql.execute(query, [FinalState.ABANDONED, attempt.round, FinalState.PLAYING])
        row = attempt.round, FinalState.PLAYING, attempt.model_dump_json(exclude=_CHANGING)
        id = sql.execute("INSERT INTO finals (round, state, facts) VALUES (?, ?, ?)", row).lastrowid
    return attempt.model_copy(update={"id": id})


def finish(registry: Registry, attempt: Attempt) -> None:
    with registry.transaction() as sql:
        row = FinalState.OVER, json.dumps(sorted(attempt.left_out)), attempt.id
        sql.execute("UPDATE finals SET state = ?, left_out = ? WHERE id = ?", row)


def points(registry: Registry, attempt: Attempt, excluded: Collection[str]) -> Points | None:
    query = "SELECT standings, luck, flaw FROM points WHERE final = ? AND excluded = ?"
    for standings, luck, flaw in registry.select(query, attempt.id, _key(excluded)):
        draws = np.frombuffer(luck, "<f4").reshape(DRAWS, len(luck) // (4 * DRAWS))
        return Points(_STANDINGS.validate_json(standings), draws.astype(float), flaw and Flaw[flaw])
    return None


def flaw(registry: Registry, attempt: Attempt, excluded: Collection[str]) -> Flaw | None:
    query = "SELECT flaw FROM points WHERE final = ? AND excluded = ? AND flaw IS NOT NULL"
    return next(
        (Flaw[name] for (name,) in registry.select(query, attempt.id, _key(excluded))), None
    )


def save_points(
    registry: Registry, attempt: Attempt, excluded: Collection[str], given: Points
) -> None:
    """Points that are stored already stay as they are."""
    standings, luck = _STANDINGS.dump_json(given.standings).decode(), given.luck.astype("<f4")
    with registry.transaction() as sql:
        sql.execute(
            "INSERT OR IGNORE INTO points (final, excluded, standings, luck, flaw)"
            " VALUES (?, ?, ?, ?, ?)",
            [attempt.id, _key(excluded), standings, luck.tobytes(), given.flaw and given.flaw.name],
        )


def abandon_unfinished(registry: Registry, team: str) -> None:
    """An interrupted attempt that has this team begins again, on new deals."""
    with registry.transaction() as sql:
        for attempt in attempts(registry):
            if attempt.state is FinalState.PLAYING and (team in attempt.entries or attempt.joins):
                query = "UPDATE finals SET state = ? WHERE id = ?"
                sql.execute(query, [FinalState.ABANDONED, attempt.id])


def rename(registry: Registry, old: str, new: str) -> None:
    """Changes a team's name in the attempts and their points, and nothing else in them."""

    def name(team: str) -> str:
        return new if team == old else team

    def renamed(placing: Placing) -> Placing:
        note = placing.note.replace(f"{old}@", f"{new}@")
        return replace(placing, team=new, note=note) if placing.team == old else placing

    with registry.transaction() as sql:
        for attempt in attempts(registry):
            entries = {name(team): entry for team, entry in attempt.entries.items()}
            facts = attempt.model_copy(update={"entries": entries})
            sql.execute(
                "UPDATE finals SET facts = ?, left_out = ? WHERE id = ?",
                [
                    facts.model_dump_json(exclude=_CHANGING),
                    _key(map(name, facts.left_out)),
                    facts.id,
                ],
            )
        for row, excluded, text in registry.select("SELECT rowid, excluded, standings FROM points"):
            table = _STANDINGS.validate_json(text)
            table = replace(table, placings=list(map(renamed, table.placings)))
            sql.execute(
                "UPDATE points SET excluded = ?, standings = ? WHERE rowid = ?",
                [_key(map(name, json.loads(excluded))), _STANDINGS.dump_json(table).decode(), row],
            )


def _key(teams: Iterable[str]) -> str:
    return json.dumps(sorted(teams))
