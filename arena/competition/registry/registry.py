"""A competition's teams and their tokens, and the few counters and notes of its service."""

import json
import secrets
import shlex
import time
from collections.abc import Sequence
from enum import StrEnum
from hashlib import sha256
from typing import Any, NamedTuple

from arena.competition.registry.database import RegistryDatabase
from arena.competition.registry.names import Names, checked
from arena.competition.registry.records import Team
from arena.config.calendar import ExtraTime
from bots import builtin
from engine.catalog import game_ids
from engine.errors import BadInput, unknown_name_error

MAX_TEAMS = 1000
_HOUR = 3600
_SELECT_TEAMS = (
    "SELECT name, token, (SELECT json_group_object(CAST(round AS TEXT), json_array(seconds, days))"
    " FROM extensions WHERE team = name), disqualified, reason_is_public FROM teams"
)


class RateLimitKind(StrEnum):
    SUBMISSION = "submissions"
    UPLOAD = "uploads, counting refused files"
    TRIAL = "checks and unrated matches"


class Allowance(NamedTuple):
    """What remains of an hourly limit."""

    left: int
    grows_at: float | None
    """When there will be one more, or None if none is used."""


class MetadataKey(StrEnum):
    FILE = "file"
    """The path and the text of the competition file that was last served."""
    PROGRAMS = "programs"
    """The hash of each game that is a program, by its id, as it was last served."""
    BOARD_IDS = "board ids"
    """Each board that the served file writes with a folder, with the game's id in its place."""
    DEFAULTS = "defaults"
    """The default options that each game had when it was first served, for all the rounds."""
    HOUSE_BOTS = "house bots"
    BRACKET = "bracket"
    """The finals from which the bracket was drawn."""
    PUBLISHED = "published"
    """The length of the log when the published files were last complete."""
    NEEDS_UPGRADE = "needs upgrade"


def new_token() -> str:
    return secrets.token_hex(24)


def hash_token(token: str) -> str:
    # A token is 192 random bits, so a slow hash would add nothing.
    return sha256(token.encode(errors="replace")).hexdigest()


class Registry(RegistryDatabase):
    """Each method is one transaction, which is on the disk when it returns."""

    def get_metadata(self, name: MetadataKey) -> Any:
        rows = self.select("SELECT value FROM notes WHERE name = ?", name)
        return json.loads(rows[0][0]) if rows else None

    def set_metadata(self, name: MetadataKey, value: Any) -> None:
        with self.transaction() as sql:
            sql.execute("REPLACE INTO notes (name, value) VALUES (?, ?)", [name, json.dumps(value)])

    def teams(self) -> list[Team]:
        return [_team(*row) for row in self.select(f"{_SELECT_TEAMS} ORDER BY name")]

    def team(self, name: str) -> Team:
        if rows := self.select(f"{_SELECT_TEAMS} WHERE name = ?", name):
            return _team(*rows[0])
        raise unknown_name_error("team", name, [team.name for team in self.teams()])

    def count_teams(self) -> int:
        return int(self.select("SELECT count(*) FROM teams")[0][0])

    def disqualified(self) -> set[str]:
        rows = self.select("SELECT name FROM teams WHERE disqualified IS NOT NULL")
        return {name for (name,) in rows}

    def former_names(self) -> dict[str, str | None]:
        """For each name that a team had before, its name now, or None if it was removed."""
        return dict(self.select("SELECT name, team FROM former_names"))

    def team_with_hash(self, token_hash: str | None) -> Team | None:
        rows = self.select(f"{_SELECT_TEAMS} WHERE token = ?", token_hash)
        return _team(*rows[0]) if rows else None

    def add_teams(self, names: Sequence[str]) -> dict[str, str]:
        """Adds all the teams or none, and returns their tokens by their tidy names.

        Only the hashes of the tokens are stored.
        """
        with self.transaction() as sql:
            if self.count_teams() + len(names) > MAX_TEAMS:
                raise BadInput(f"A competition has at most {MAX_TEAMS:,} teams.")
            tokens = {name: new_token() for name in self.free_names(names)}
            rows = [(name, hash_token(token)) for name, token in tokens.items()]
            sql.executemany("INSERT INTO teams (name, token) VALUES (?, ?)", rows)
        return tokens

    def free_names(self, names: Sequence[str], own: str | None = None) -> list[str]:
        """Returns the names as they would be stored. It refuses one that looks like another.

        The team `own` may take a name like its own, or like one that it had.
        """
        built_in = (name for game in game_ids(outside=False) for name in builtin.names(game))
        bots = Names([*built_in, *(self.get_metadata(MetadataKey.HOUSE_BOTS) or ())])
        teams = Names(team.name for team in self.teams() if team.name != own)
        former = Names(old for old, now in self.former_names().items() if not own or now != own)
        free, listed = list(map(checked, names)), Names()
        for name in free:
            if taken := teams.like(name):
                raise BadInput(
                    f'There is a team "{taken}" already. Choose a name that looks different. '
                    f"For a new token, run: arena team renew {shlex.quote(taken)}"
                )
            if taken := former.like(name):
                raise BadInput(f'A team was called "{taken}" before. Choose another name.')
            if bots.like(name):
                raise BadInput(
                    f'"{name}" is reserved for a bot on the ladder. Choose another name.'
                )
            if other := listed.like(name):
                raise BadInput(
                    f'The roster names "{name}" twice, since "{other}" looks the same. '
                    "No team was added. Remove one, or rename it."
                )
            listed.add(name)
        return free

    def renew(self, name: str) -> str:
        token = new_token()
        self._change(name, "token", hash_token(token))
        return token

    def revoke(self, name: str) -> None:
        self._change(name, "token", None)

    def extend(self, name: str, time: ExtraTime, round: int = 1) -> None:
        with self.transaction() as sql:
            query = "REPLACE INTO extensions (team, round, seconds, days) VALUES (?, ?, ?, ?)"
            sql.execute(query, [self.team(name).name, round, time.seconds, time.days])

    def disqualify(self, name: str, reason: str | None, *, public: bool = False) -> None:
        """A reason of None reinstates the team."""
        with self.transaction():
            self._change(name, "disqualified", reason)
            self._change(name, "reason_is_public", public)

    def _change(self, name: str, column: str, value: object) -> None:
        with self.transaction() as sql:
            query = f"UPDATE teams SET {column} = ? WHERE name = ?"
            sql.execute(query, [value, self.team(name).name])

    def allowance(self, team: str, kind: RateLimitKind, limit: int) -> Allowance:
        query = "SELECT at FROM attempts WHERE team = ? AND kind = ? AND at > ? ORDER BY at"
        times = [at for (at,) in self.select(query, team, kind, time.time() - _HOUR)]
        left = max(limit - len(times), 0)
        return Allowance(left, times[-limit:][0] + _HOUR if times else None)

    def attempt(self, team: str, kind: RateLimitKind, limit: int) -> Allowance:
        """Counts a call, if any are left for this hour. Returns what was left before it."""
        now = time.time()
        with self.transaction() as sql:
            sql.execute("DELETE FROM attempts WHERE at <= ?", [now - _HOUR])
            if (before := self.allowance(team, kind, limit)).left:
                query = "INSERT INTO attempts (team, kind, at) VALUES (?, ?, ?)"
                sql.execute(query, [team, kind, now])
        return before

    def reserve_deals(self, count: int) -> range:
        """Returns counters of deals that have never been used."""
        with self.transaction() as sql:
            (first,) = sql.execute("SELECT next FROM deals").fetchone()
            sql.execute("UPDATE deals SET next = ?", [first + count])
        return range(first, first + count)


def _team(name: str, token_hash: str | None, extensions: str, *rest: Any) -> Team:
    times = {int(round): ExtraTime(*extra) for round, extra in json.loads(extensions).items()}
    return Team(name, token_hash, times, *rest)
