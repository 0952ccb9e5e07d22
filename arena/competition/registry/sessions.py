"""Remembers which browsers are signed in. Only the hash of a browser's cookie is stored."""

import secrets
import time

from arena.competition.registry import staff
from arena.competition.registry.records import StaffMember, Team
from arena.competition.registry.registry import Registry, hash_token

LIFETIME = 30 * 86400
_MAX_PER_TOKEN = 20

Holder = Team | StaffMember
"""Whoever has a token."""


def new_cookie() -> str:
    return secrets.token_urlsafe(32)


class Sessions:
    """A session belongs to a token, so it ends when the token is revoked or renewed."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry

    def start(self, holder: Holder) -> str:
        """Returns the new session's cookie. If the holder has too many, its oldest one ends."""
        cookie, now = new_cookie(), time.time()
        with self._registry.transaction() as sql:
            sql.execute(
                "INSERT INTO sessions (id, token, expires) VALUES (?, ?, ?)",
                [hash_token(cookie), holder.token_hash, now + LIFETIME],
            )
            sql.execute(
                "DELETE FROM sessions WHERE expires <= ? OR id IN"
                " (SELECT id FROM sessions WHERE token = ? ORDER BY expires DESC LIMIT ?, -1)",
                [now, holder.token_hash, _MAX_PER_TOKEN],
            )
        return cookie

    def team_of(self, cookie: str) -> Team | None:
        holder = self.holder_of(cookie)
        return holder if isinstance(holder, Team) else None

    def holder_of(self, cookie: str) -> Holder | None:
        query = "SELECT token FROM sessions WHERE id = ? AND expires > ?"
        rows = self._registry.select(query, hash_token(cookie), time.time())
        return self.holder_with(rows[0][0]) if rows else None

    def holder_with(self, token_hash: str) -> Holder | None:
        registry = self._registry
        return registry.team_with_hash(token_hash) or staff.with_hash(registry, token_hash)

    def end(self, cookie: str) -> None:
        with self._registry.transaction() as sql:
            sql.execute("DELETE FROM sessions WHERE id = ?", [hash_token(cookie)])
