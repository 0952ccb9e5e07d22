"""Describes a stored match in words, with the bots that played it."""

from collections.abc import Iterator, Sequence

from arena.report.queries.matches import label_versions
from arena.store.records import StoredMatch
from engine.faults import Fault
from engine.replay import Replay
from engine.start import Start
from engine.transcript import describe_outcome, narrate


def transcript(
    match: StoredMatch,
    replay: Replay,
    faults: Sequence[Fault],
    seat: int | None = None,
    *,
    decisions: bool = False,
) -> Iterator[str]:
    yield f"Match {match.id} of {match.lineup.board}{describe_start(replay.board.start)}"
    labels = label_versions(played.key for played in match.seats)
    names = [labels[played.key] for played in match.seats]
    for number, played in enumerate(match.seats):
        yield f"  seat {number}: {names[number]} ({played.role})"
    yield ""
    yield from narrate(replay, seat, decisions=decisions)
    yield ""
    for fault in faults:
        yield describe_forfeit(names[fault.seat], fault, replay)
    yield describe_outcome(match.outcome)


def describe_start(start: Start) -> str:
    """Words that follow the name of a board."""
    if start.map is not None:
        return f", on the map {start.name}"
    if start.name:
        return f", from {start.name}"
    return ", after random first moves" if start.moves else ""


def describe_forfeit(name: str, fault: Fault, replay: Replay) -> str:
    return (
        f"{name} (seat {fault.seat}) forfeited at its decision {fault.decision + 1}: "
        f"it {fault.detail} ({fault.kind})."
    ) + ("" if replay.has_stopped else " Random play finished its part.")
