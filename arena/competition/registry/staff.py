"""The people who help the organiser, and their tokens. Only the hash of a token is stored."""

from arena.competition.registry.records import StaffMember
from arena.competition.registry.registry import Registry, hash_token, new_token


def everyone(registry: Registry) -> list[StaffMember]:
    rows = registry.select("SELECT name, token FROM staff ORDER BY name")
    return [StaffMember(*row) for row in rows]


def with_hash(registry: Registry, token_hash: str | None) -> StaffMember | None:
    rows = registry.select("SELECT name, token FROM staff WHERE token = ?", token_hash)
    return StaffMember(*rows[0]) if rows else None


def add(registry: Registry, name: str) -> str:
    """Returns the person's token."""
    token = new_token()
    with registry.transaction() as sql:
        sql.execute("INSERT INTO staff (name, token) VALUES (?, ?)", [name, hash_token(token)])
    return token


def remove(registry: Registry, name: str) -> None:
    with registry.transaction() as sql:
        sql.execute("DELETE FROM staff WHERE name = ?", [name])
