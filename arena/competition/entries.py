"""Decides which of each team's submissions is its entry in a round."""

import json
import time
from dataclasses import replace

from arena.competition.auth import format_moment
from arena.competition.registry import Registry, Submission, SubmissionState, Team
from arena.competition.rounds import Round
from arena.packages.version import BotVersion


def entries(registry: Registry, round: Round, only: Team | None = None) -> dict[str, Submission]:
    """Returns each team's last qualified submission that came in time for the round.

    If it qualified under other terms, its state and report are those of its check for this round.
    """
    newest = _newest(registry, round, only)
    chosen = {team: number for team, (number, is_in) in newest.items() if is_in}
    where = "(team, number) IN (SELECT key, value FROM json_each(?))"
    query = f"SELECT team, state, report, build_log FROM rechecks WHERE {where} AND terms = ?"
    rechecks = {row[0]: row[1:] for row in registry.select(query, json.dumps(chosen), round.terms)}
    found = {}
    for entry in registry.submissions_where(f"{where} ORDER BY team", json.dumps(chosen)):
        if entry.terms not in (None, round.terms):
            state, report, log = rechecks.get(entry.package.name, (SubmissionState.PENDING, "", ""))
            entry = replace(entry, state=SubmissionState(state), report=report, build_log=log)
        found[entry.package.name] = entry
    return found


def entrants(registry: Registry, round: Round) -> dict[str, BotVersion]:
    """Returns the versions that may play in the round, by team."""
    teams = {team.name for team in registry.teams() if team.disqualified is None}
    return {
        team: entry.package
        for team, entry in entries(registry, round).items()
        if team in teams and entry.state is SubmissionState.QUALIFIED
        if any(map(entry.package.plays, round.config.games))
    }


def awaiting_recheck(registry: Registry, round: Round) -> list[Submission]:
    teams = {team.name for team in registry.teams() if team.disqualified is None}
    return [
        entry
        for team, entry in entries(registry, round).items()
        if team in teams and entry.state is SubmissionState.PENDING
    ]


def record_recheck(registry: Registry, round: Round, entry: Submission) -> None:
    verdict = entry.state, entry.report, entry.build_log
    with registry.transaction() as sql:
        sql.execute(
            "REPLACE INTO rechecks (team, number, terms, state, report, build_log)"
            " VALUES (?, ?, ?, ?, ?, ?)",
            [entry.package.name, entry.number, round.terms, *verdict],
        )


def withdraw(registry: Registry, team: Team) -> None:
    """Takes all that the team has submitted so far out of the rounds that are open for it."""
    with registry.transaction() as sql:
        query = "UPDATE submissions SET withdrawn = ? WHERE team = ? AND withdrawn IS NULL"
        sql.execute(query, [time.time(), team.name])


def withdrawn_teams(registry: Registry, round: Round, only: Team | None = None) -> set[str]:
    return {team for team, (_, is_in) in _newest(registry, round, only).items() if not is_in}


def has_withdrawn(registry: Registry, team: Team, round: Round) -> bool:
    return team.name in withdrawn_teams(registry, round, team)


def open_reason(registry: Registry, round: Round) -> str | None:
    """Says why the round's entrants may still change, or returns None if they can't."""
    teams = {team.name: team for team in registry.teams() if team.disqualified is None}
    last = max(teams.values(), key=lambda team: team.extra_time(round.number), default=None)
    if last and (closes := round.closes_for(last)) and time.time() <= closes.timestamp():
        who = last.name if last.extra_time(round.number) else "Teams"
        return f"{who} may submit until {format_moment(closes)}."
    waiting = {entry.package.name for entry in awaiting_recheck(registry, round)}
    for sent in registry.pending():
        team = teams.get(sent.package.name)
        if team and _is_in_time(round, team, sent.round, sent.received):
            waiting.add(team.name)
    if waiting:
        names = ", ".join(sorted(waiting))
        return f"Submissions from {names} are still to be checked by `arena serve`."
    return None


def _newest(
    registry: Registry, round: Round, only: Team | None = None
) -> dict[str, tuple[int, bool]]:
    """Finds the number of each team's entry, and whether the team has left it in the round."""
    rows = registry.select(
        "SELECT team, number, round, received, withdrawn FROM submissions WHERE state = ?"
        " AND team = coalesce(?, team) ORDER BY number DESC",
        SubmissionState.QUALIFIED,
        only and only.name,
    )
    teams = {team.name: team for team in ([only] if only else registry.teams())}
    newest: dict[str, tuple[int, bool]] = {}
    for name, number, sent_to, received, withdrawn in rows:
        if name not in newest and _is_in_time(round, teams[name], sent_to, received):
            newest[name] = number, not (withdrawn and round.is_open_for(teams[name], withdrawn))
    return newest


def _is_in_time(round: Round, team: Team, sent_to: int, received: float) -> bool:
    """Extra time counts even if it is given after the submission, or is taken away after it."""
    return sent_to <= round.number or round.is_open_for(team, received)
