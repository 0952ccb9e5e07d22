"""Checks stored matches by playing them again from their choices, with no bots."""

from collections import Counter
from collections.abc import Iterator, Sequence

from arena.store.damage import Damage
from arena.store.reader import Replays, ResultsReader
from arena.store.records import StoredMatch
from engine.chance import Chance
from engine.faults import Fault, stand_in_stream, with_forfeits
from engine.match import Match, random_choices
from engine.replay import BrokenReplay, Replay
from engine.state import Outcome


def verify_matches(store: ResultsReader) -> Iterator[tuple[str, str | None]]:
    """Yields each match's id, with its problem or None."""
    faults: dict[str, list[Fault]] = {}
    for stored in store.faults():
        faults.setdefault(str(stored.match), []).append(stored.fault)
    for lineup in store.lineups():
        replays = store.replays(lineup)
        for group in store.groups_or_damage(lineup):
            if isinstance(group, Damage):
                yield group.matches, "it is damaged, and can't be read"
                continue
            for match in group:
                id = str(match.id)
                yield id, _check(match, replays, faults.get(id, ()))


def _check(stored: StoredMatch, replays: Replays, faults: Sequence[Fault]) -> str | None:
    board, lineup = replays.board, stored.lineup
    try:
        replay = replays.of(stored)
        match = Match(board, replay.deal)
        if not _stand_ins_played_at_random(replay, match, faults):
            return "a seat that had forfeited did not play at random"
    except BrokenReplay as error:
        return f"its replay is broken: {error}"
    assert match.state.outcome is not None
    outcome = with_forfeits(board, match.state.outcome, [fault.seat for fault in faults])
    kinds = {fault.seat: fault.kind for fault in faults}
    seating = lineup.seating(board, replay.deal, stored.id.rotation)
    expected = _facts(outcome) | {
        "bots": [lineup.members[member] for member in seating],
        "roles": [match.state.role(seat) for seat in range(board.seats)],
        "faults": [kinds.get(seat) for seat in range(board.seats)],
    }
    found = _facts(stored.outcome) | {
        "bots": [f"{seat.bot}@{seat.version}" for seat in stored.seats],
        "roles": [seat.role for seat in stored.seats],
        "faults": [seat.fault for seat in stored.seats],
    }
    for name, value in expected.items():
        if found[name] != value:
            return f"its {name} are stored as {found[name]}, but play out as {value}"
    return None


def _facts(outcome: Outcome) -> dict[str, object]:
    return {
        "ranks": list(outcome.ranks),
        "sides": list(outcome.sides),
        "scores": list(outcome.scores or ()),
        "turns": outcome.turns,
    }


def _stand_ins_played_at_random(replay: Replay, match: Match, faults: Sequence[Fault]) -> bool:
    """Plays the replay, and checks that each seat played at random after its fault."""
    chance, made = Chance(replay.deal), Counter[int]()
    fault_at = {fault.seat: fault.decision for fault in faults}
    for seat, answer in replay.answers(match):
        if made[seat] >= fault_at.get(seat, len(replay.choices)):
            random = random_choices(match.waiting[seat], chance, stand_in_stream(seat))
            if answer != sorted(random):
                return False
        made[seat] += 1
    return True
