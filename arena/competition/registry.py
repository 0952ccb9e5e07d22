"""The records of a competition: its teams, their tokens and their submissions."""

import json
import secrets
import shlex
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from hashlib import sha256
from typing import Any

from arena.competition.registry_database import RegistryDatabase
from arena.packages.manifest import Manifest, check_name
from arena.packages.version import BotVersion
from bots import builtin
from engine.catalog import game_ids
from engine.errors import BadInput, unknown_name_error

MAX_TEAMS = 1000
REMOTE = " (remote)"
"""A team's remote bot has the team's name with this suffix."""
_MAX_NAME = 48
_HOUR = 3600
_SELECT_TEAMS = (
    "SELECT name, token, (SELECT json_group_object(CAST(round AS TEXT), seconds)"
    " FROM extensions WHERE team = name), disqualified, reason_is_public FROM teams"
)


class SubmissionState(StrEnum):
    PENDING = "pending"
    QUALIFIED = "qualified"
    FAILED = "failed"


class RateLimitKind(StrEnum):
    SUBMISSION = "submissions"
    TRIAL = "checks and unrated matches"


class MetadataKey(StrEnum):
    FILE = "file"
    """The path and the text of the competition file that was last served."""
    HOUSE_BOTS = "house bots"


@dataclass(frozen=True)
class Team:
    name: str
    token_hash: str | None
    extensions: Mapping[int, float] = field(hash=False)
    """Its seconds past the deadline, by the number of the round."""
    disqualified: str | None
    """The reason, which only the team and the organiser may see unless it is public."""
    reason_is_public: bool = False

    def extra_time(self, round: int) -> float:
        return self.extensions.get(round, 0.0)

    @property
    def public_note(self) -> str:
        """What anyone may know of its disqualification, or the empty string."""
        if self.disqualified is None:
            return ""
        return f"disqualified: {self.disqualified}" if self.reason_is_public else "disqualified"


@dataclass(frozen=True)
class Submission:
    number: int
    received: float
    upload: str
    package: BotVersion
    """It has the name of its team."""
    state: SubmissionState
    report: str = ""
    build_log: str = ""
    round: int = 1
    """The number of the round that was open for its team when it arrived."""
    terms: str | None = None
    """The `Round.terms` under which it was checked, if they are known."""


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
        teams = {team.name: team for team in self.teams()}
        if name not in teams:
            raise unknown_name_error("team", name, teams)
        return teams[name]

    def team_with(self, token: str) -> Team | None:
        return self.team_with_hash(hash_token(token))

    def team_with_hash(self, token_hash: str | None) -> Team | None:
        rows = self.select(f"{_SELECT_TEAMS} WHERE token = ?", token_hash)
        return _team(*rows[0]) if rows else None

    def add_teams(self, names: Sequence[str]) -> dict[str, str]:
        """Adds all the teams or none, and returns their tokens. Only their hashes are stored."""
        with self.transaction() as sql:
            teams = {team.name.casefold(): team.name for team in self.teams()}
            if len(teams) + len(names) > MAX_TEAMS:
                raise BadInput(f"A competition has at most {MAX_TEAMS:,} teams.")
            bots = {name for game in game_ids(outside=False) for name in builtin.names(game)}
            bots |= {name.casefold() for name in self.get_metadata(MetadataKey.HOUSE_BOTS) or ()}
            listed = set()
            for name in names:
                _check_team_name(name, teams, bots)
                if name.casefold() in listed:
                    raise BadInput(
                        f'The roster names "{name}" twice, if case is ignored. '
                        "No team was added. Remove one, or rename it."
                    )
                listed.add(name.casefold())
            tokens = {name: secrets.token_hex(24) for name in names}
            rows = [(name, hash_token(token)) for name, token in tokens.items()]
            sql.executemany("INSERT INTO teams (name, token) VALUES (?, ?)", rows)
        return tokens

    def renew(self, name: str) -> str:
        token = secrets.token_hex(24)
        self._change(name, "token", hash_token(token))
        return token

    def revoke(self, name: str) -> None:
        self._change(name, "token", None)

    def extend(self, name: str, seconds: float, round: int = 1) -> None:
        with self.transaction() as sql:
            query = "REPLACE INTO extensions (team, round, seconds) VALUES (?, ?, ?)"
            sql.execute(query, [self.team(name).name, round, seconds])

    def disqualify(self, name: str, reason: str | None, *, public: bool = False) -> None:
        """A reason of None reinstates the team."""
        with self.transaction():
            self._change(name, "disqualified", reason)
            self._change(name, "reason_is_public", public)

    def _change(self, name: str, column: str, value: object) -> None:
        with self.transaction() as sql:
            query = f"UPDATE teams SET {column} = ? WHERE name = ?"
            sql.execute(query, [value, self.team(name).name])

    def attempt(self, team: str, kind: RateLimitKind, limit: int) -> float:
        """Counts a call and returns 0. If it is over the hourly limit, returns seconds to wait."""
        now = time.time()
        with self.transaction() as sql:
            sql.execute("DELETE FROM attempts WHERE at <= ?", [now - _HOUR])
            query = "SELECT at FROM attempts WHERE team = ? AND kind = ? ORDER BY at"
            times: list[float] = [at for (at,) in sql.execute(query, [team, kind])]
            if len(times) >= limit:
                return times[-limit] + _HOUR - now
            sql.execute("INSERT INTO attempts (team, kind, at) VALUES (?, ?, ?)", [team, kind, now])
        return 0.0

    def reserve_deals(self, count: int) -> range:
        """Returns counters of deals that have never been used."""
        with self.transaction() as sql:
            (first,) = sql.execute("SELECT next FROM deals").fetchone()
            sql.execute("UPDATE deals SET next = ?", [first + count])
        return range(first, first + count)

    def add_submission(
        self, package: BotVersion, upload: str, received: float, round: int = 1
    ) -> Submission:
        with self.transaction() as sql:
            query = "SELECT count(*) + 1 FROM submissions WHERE team = ?"
            (number,) = sql.execute(query, [package.name]).fetchone()
            what = package.files, package.manifest.as_json(), SubmissionState.PENDING
            row = package.name, number, received, upload, *what, round
            sql.execute(
                "INSERT INTO submissions (team, number, received, upload, files, manifest, state,"
                " round) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                row,
            )
        return Submission(number, received, upload, package, SubmissionState.PENDING, round=round)

    def record_verdict(self, submission: Submission) -> None:
        verdict = submission.state, submission.report, submission.build_log, submission.terms
        with self.transaction() as sql:
            sql.execute(
                "UPDATE submissions SET state = ?, report = ?, build_log = ?, terms = ?"
                " WHERE team = ? AND number = ?",
                [*verdict, submission.package.name, submission.number],
            )

    def submissions(self, team: str, limit: int) -> list[Submission]:
        """Returns the team's latest submissions, newest first."""
        return self.submissions_where("team = ? ORDER BY number DESC LIMIT ?", team, limit)

    def pending(self) -> list[Submission]:
        return self.submissions_where(
            "state = ? ORDER BY number, received", SubmissionState.PENDING
        )

    def qualified(self, package: BotVersion, terms: str | None = None) -> Submission | None:
        """The team's submission of the same files, if it qualified under these terms, or any."""
        where = "team = ? AND files = ? AND state = ? AND terms IS coalesce(?, terms) LIMIT 1"
        values = package.name, package.files, SubmissionState.QUALIFIED, terms
        found = self.submissions_where(where, *values)
        return found[0] if found else None

    def submissions_where(self, where: str, *values: object) -> list[Submission]:
        """`where` is an SQL condition, with a question mark for each value."""
        found = []
        columns = "team, number, received, upload, files, manifest, state, report, build_log"
        columns += ", round, terms"
        for row in self.select(f"SELECT {columns} FROM submissions WHERE {where}", *values):
            team, number, received, upload, archive, manifest, state, *words = row
            package = BotVersion(team, Manifest.model_validate_json(manifest), archive)
            found.append(
                Submission(number, received, upload, package, SubmissionState(state), *words)
            )
        return found


def _team(name: str, token_hash: str | None, extensions: str, *rest: Any) -> Team:
    seconds = {int(round): extra for round, extra in json.loads(extensions).items()}
    return Team(name, token_hash, seconds, *rest)


def _check_team_name(name: str, teams: dict[str, str], bots: set[str]) -> None:
    try:
        check_name(name, _MAX_NAME)
    except ValueError as error:
        raise BadInput(f"{error}.") from None
    if taken := teams.get(name.casefold()):
        raise BadInput(
            f'There is a team "{taken}" already. '
            f"For a new token, run: arena team renew {shlex.quote(taken)}"
        )
    if name.casefold() in bots or name.casefold().endswith(REMOTE):
        raise BadInput(f'"{name}" is reserved for a bot on the ladder. Choose another name.')
