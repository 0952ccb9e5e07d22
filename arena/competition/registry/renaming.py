"""Renames or removes a team in every table. Call these inside the operation's transaction."""

from arena.competition.registry import finals
from arena.competition.registry.registry import MetadataKey, Registry

_TABLES = "submissions", "rechecks", "attempts", "extensions", "students", "members", "adjustments"
"""Each has a column `team`."""


def rename(registry: Registry, old: str, new: str) -> None:
    with registry.transaction() as sql:
        sql.execute("UPDATE teams SET name = ? WHERE name = ?", [new, old])
        for table in (*_TABLES, "former_names"):
            # A check that an earlier rename overtook may have left a row under the new name.
            sql.execute(f"UPDATE OR REPLACE {table} SET team = ? WHERE team = ?", [new, old])
        sql.execute("DELETE FROM former_names WHERE name = ?", [new])
        sql.execute("INSERT INTO former_names (name, team) VALUES (?, ?)", [old, new])
        finals.abandon_unfinished(registry, old)
        finals.rename(registry, old, new)
        if old in (seeded_from := registry.get_metadata(MetadataKey.BRACKET) or {}):
            seeded_from[new] = seeded_from.pop(old)
            registry.set_metadata(MetadataKey.BRACKET, seeded_from)


def remove(registry: Registry, team: str, *, has_results: bool) -> None:
    """The names of a team that has results stay taken, or a new team would get its logs."""
    with registry.transaction() as sql:
        sql.execute("DELETE FROM teams WHERE name = ?", [team])
        if has_results:
            sql.execute("INSERT INTO former_names (name, team) VALUES (?, ?)", [team, team])
            sql.execute("UPDATE former_names SET team = NULL WHERE team = ?", [team])
        for table in (*_TABLES, "former_names"):
            sql.execute(f"DELETE FROM {table} WHERE team = ?", [team])
        finals.abandon_unfinished(registry, team)
