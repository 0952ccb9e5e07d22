"""Describes a stored match in words, with the bots that played it."""

from collections.abc import Iterator, Sequence

from arena.report.matches import label_versions, version_key
from arena.store.records import StoredMatch
from engine.faults import Fault
from engine.replay import Replay
from engine.transcript import describe_outcome, narrate


def transcript(
    match: StoredMatch,
    replay: Replay,
    faults: Sequence[Fault],
    seat: int | None = None,
    *,
    decisions: bool = False,
) -> Iterator[str]:
    yield f"Match {match.id} of {match.lineup.board}"
    labels = label_versions(map(version_key, match.seats))
    names = [labels[version_key(played)] for played in match.seats]
    for number, played in enumerate(match.seats):
        yield f"  seat {number}: {names[number]} ({played.role})"
    yield ""
    yield from narrate(replay, seat, decisions=decisions)
    yield ""
    for fault in faults:
        yield describe_forfeit(names[fault.seat], fault)
    yield describe_outcome(match.outcome)


def describe_forfeit(name: str, fault: Fault) -> str:
    return (
        f"{name} (seat {fault.seat}) forfeited at its decision {fault.decision + 1}: "
        f"it {fault.detail} ({fault.kind}). Random play finished its part."
    )
