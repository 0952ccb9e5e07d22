"""The teams' submissions, with the verdicts of their checks and the fingerprints of their code."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

from arena.competition.errors import Unavailable
from arena.competition.registry.records import Receipt, Submission, SubmissionState
from arena.competition.registry.registry import Registry
from arena.packages.manifest import FILE_NAME, Manifest
from arena.packages.version import BotVersion

_STATES = {state.value: state for state in SubmissionState}


def add(
    registry: Registry,
    package: BotVersion,
    upload: str,
    received: float,
    round: int = 1,
    *,
    round_is_chosen: bool = False,
    label: str = "",
) -> Submission:
    with registry.transaction() as sql:
        if not registry.select("SELECT 1 FROM teams WHERE name = ?", package.name):
            raise Unavailable("Your team has just been renamed or removed. Try again.")
        query = "SELECT count(*) + 1 FROM submissions WHERE team = ?"
        (number,) = sql.execute(query, [package.name]).fetchone()
        what = package.files, package.manifest.as_json(), SubmissionState.PENDING
        sql.execute(
            "INSERT INTO submissions (team, number, received, upload, files, manifest, state,"
            " round, round_is_chosen, label) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [package.name, number, received, upload, *what, round, round_is_chosen, label],
        )
    return Submission(
        number, received, upload, package, SubmissionState.PENDING, round=round, label=label
    )


def record_verdict(registry: Registry, submission: Submission) -> None:
    verdict = submission.state, submission.report, submission.build_log, submission.terms
    with registry.transaction() as sql:
        sql.execute(
            "UPDATE submissions SET state = ?, report = ?, build_log = ?, terms = ?"
            " WHERE team = ? AND number = ?",
            [*verdict, submission.package.name, submission.number],
        )


def record_recheck(registry: Registry, submission: Submission) -> None:
    """Stores the verdict of a check under other terms than those of its first one."""
    verdict = submission.terms, submission.state, submission.report, submission.build_log
    with registry.transaction() as sql:
        sql.execute(
            "REPLACE INTO rechecks (team, number, terms, state, report, build_log)"
            " VALUES (?, ?, ?, ?, ?, ?)",
            [submission.package.name, submission.number, *verdict],
        )


def fill_in_terms(registry: Registry, terms: str) -> None:
    """Competition format 1 did not store the terms of a check."""
    with registry.transaction() as sql:
        sql.execute("UPDATE submissions SET terms = ? WHERE terms IS NULL", [terms])


def receipts(registry: Registry, only: str | None = None) -> dict[str, list[Receipt]]:
    """Returns the receipts of each team, or of only one, oldest first."""
    where, values = ("WHERE team = ?", [only]) if only else ("", [])
    rechecks = defaultdict[tuple[str, int], dict[str, SubmissionState]](dict)
    query = f"SELECT team, number, terms, state FROM rechecks {where}"
    for team, number, terms, state in registry.select(query, *values):
        rechecks[team, number][terms] = _STATES[state]
    found = defaultdict[str, list[Receipt]](list)
    for team, number, received, files, state, round, is_chosen, moved, *rest in registry.select(
        # A submission without its files can't become an entry, like one that failed.
        "SELECT team, number, received, files, iif(is_deleted, 'failed', state), round,"
        f" round_is_chosen, moved_to, withdrawn_from, terms FROM submissions {where}"
        " ORDER BY team, number",
        *values,
    ):
        place = round, bool(is_chosen), tuple(json.loads(moved)) if moved else (), *rest
        checks = rechecks.get((team, number), {})
        found[team].append(Receipt._make((number, received, files, _STATES[state], *place, checks)))
    return dict(found)


def save_receipts(registry: Registry, team: str, changed: Iterable[Receipt]) -> None:
    """Stores the rounds to which they have moved, and from which they are withdrawn."""
    rows = [
        (
            json.dumps(each.moved_to) if each.moved_to else None,
            each.withdrawn_from,
            team,
            each.number,
        )
        for each in changed
    ]
    with registry.transaction() as sql:
        query = (
            "UPDATE submissions SET moved_to = ?, withdrawn_from = ? WHERE team = ? AND number = ?"
        )
        sql.executemany(query, rows)


def withdraw(registry: Registry, team: str, round: int) -> None:
    """Takes all that the team has submitted so far out of this round and the later ones."""
    with registry.transaction() as sql:
        sql.execute(
            "UPDATE submissions SET withdrawn_from = min(coalesce(withdrawn_from, :round), :round)"
            " WHERE team = :team",
            {"round": round, "team": team},
        )


def withdrawal_times(registry: Registry) -> dict[tuple[str, int], float]:
    """Competition format 4 stored when a submission was withdrawn, and not from which round."""
    rows = registry.select("SELECT team, number, withdrawn FROM submissions WHERE withdrawn")
    return {(team, number): moment for team, number, moment in rows}


def numbered(
    registry: Registry, numbers: Mapping[str, int], terms: str | None = None
) -> dict[str, Submission]:
    """Returns one submission of each of these teams, with its verdict under `terms` if given."""
    where, chosen = "(team, number) IN (SELECT key, value FROM json_each(?))", json.dumps(numbers)
    query = f"SELECT team, state, report, build_log FROM rechecks WHERE {where} AND terms = ?"
    rechecks = {team: verdict for team, *verdict in registry.select(query, chosen, terms)}
    found = {}
    for each in _where(registry, f"{where} ORDER BY team", chosen):
        if terms and each.terms not in (None, terms):
            state, report, log = rechecks.get(each.package.name, (SubmissionState.PENDING, "", ""))
            each = replace(each, state=_STATES[state], report=report, build_log=log)
        found[each.package.name] = each
    return found


def of_team(registry: Registry, team: str, limit: int = -1) -> list[Submission]:
    """Returns the team's latest submissions, newest first."""
    return _where(registry, "team = ? ORDER BY number DESC LIMIT ?", team, limit)


def of_all_teams(registry: Registry) -> list[Submission]:
    """Returns them in the order in which they arrived."""
    return _where(registry, "1 ORDER BY received, number")


def pending(registry: Registry) -> list[Submission]:
    return _where(registry, "state = ? ORDER BY number, received", SubmissionState.PENDING)


def qualified(registry: Registry, package: BotVersion, terms: str) -> Submission | None:
    """Returns the team's submission of the same files, if it qualified under these terms."""
    values = package.name, package.files, SubmissionState.QUALIFIED, terms
    found = _where(registry, "team = ? AND files = ? AND state = ? AND terms = ? LIMIT 1", *values)
    return found[0] if found else None


def mark_deleted(registry: Registry, team: str, files: str, *, is_deleted: bool) -> None:
    with registry.transaction() as sql:
        query = "UPDATE submissions SET is_deleted = ? WHERE team = ? AND files = ? AND state = ?"
        sql.execute(query, [is_deleted, team, files, SubmissionState.QUALIFIED])


def is_kept(registry: Registry, files: str) -> bool:
    """Whether any team still needs this archive of a qualified version."""
    query = "SELECT 1 FROM submissions WHERE files = ? AND state = ? AND NOT is_deleted LIMIT 1"
    return bool(registry.select(query, files, SubmissionState.QUALIFIED))


def count_by_state(registry: Registry) -> dict[str, int]:
    return dict(registry.select("SELECT state, count(*) FROM submissions GROUP BY state"))


def fingerprints(registry: Registry) -> dict[str, str]:
    """Returns the fingerprint of the code in each archive."""
    return dict(registry.select("SELECT files, fingerprint FROM fingerprints"))


def record_fingerprint(registry: Registry, files: str, fingerprint: str) -> None:
    with registry.transaction() as sql:
        sql.execute("REPLACE INTO fingerprints VALUES (?, ?)", [files, fingerprint])


def with_fingerprint(registry: Registry, fingerprint: str) -> list[Submission]:
    where = "files IN (SELECT files FROM fingerprints WHERE fingerprint = ?) ORDER BY received"
    return _where(registry, where, fingerprint)


def _where(registry: Registry, condition: str, *values: object) -> list[Submission]:
    found = []
    for team, number, received, upload, archive, manifest, state, *rest in registry.select(
        "SELECT team, number, received, upload, files, manifest, state, report, build_log, round,"
        f" terms, is_deleted, label FROM submissions WHERE {condition}",
        *values,
    ):
        package = BotVersion(team, _manifest(manifest), archive)
        found.append(Submission(number, received, upload, package, _STATES[state], *rest))
    return found


def _manifest(text: str) -> Manifest:
    """Damaged text gives a bot that can't start, so that it harms no other team."""
    try:
        return Manifest.from_json(text)
    except (ValueError, TypeError):
        return Manifest(name="damaged", run=(f"./(its stored {FILE_NAME} is damaged)",))
