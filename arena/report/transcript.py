"""Describes a stored match in words, with the bots that played it."""

from collections.abc import Iterator, Sequence

from arena.store.records import StoredMatch
from engine.faults import Fault
from engine.replay import Replay
from engine.transcript import describe_outcome, narrate


def transcript(
    match: StoredMatch, replay: Replay, faults: Sequence[Fault], seat: int | None = None
) -> Iterator[str]:
    yield f"Match {match.id} of {match.lineup.board}"
    for number, played in enumerate(match.seats):
        yield f"  seat {number}: {played.bot} ({played.role})"
    yield ""
    yield from narrate(replay, seat)
    yield ""
    for fault in faults:
        yield describe_forfeit(match.seats[fault.seat].bot, fault)
    yield describe_outcome(match.outcome)


def describe_forfeit(name: str, fault: Fault) -> str:
    return (
        f"{name} (seat {fault.seat}) forfeited at its decision {fault.decision + 1}: "
        f"it {fault.detail} ({fault.kind}). Random play finished its part."
    )
