"""Checks stored matches by playing them again from their choices, with no bots."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from arena.config.match_terms import parse_adjudication
from arena.store.damage import Damage
from arena.store.reader import ResultsReader
from arena.store.records import StoredMatch, outcome_facts
from arena.store.replays import Replays
from engine.chance import Chance
from engine.faults import Fault, final_outcome, forfeiting, stand_in_stream
from engine.match import Match, random_choices
from engine.program.process import ProgramFailed
from engine.replay import BrokenReplay, Replay
from engine.rulings import Ground, Ruling

_SAMPLED_LINEUPS = 3
_SAMPLED_DEALS = range(8)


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
                yield id, _check(store, match, replays, faults.get(id, ()))


def changed_match(store: ResultsReader, board: str) -> str | None:
    """The id of a match that no longer plays as it was stored, from a few of the board's."""
    for lineup in islice(filter(store.has_matches, store.lineups(board)), _SAMPLED_LINEUPS):
        replays = store.replays(lineup)
        for match in chain.from_iterable(store.groups(lineup, _SAMPLED_DEALS)):
            if _check(store, match, replays, [found.fault for found in store.faults(match.id)]):
                return str(match.id)
    return None


def _check(
    store: ResultsReader, stored: StoredMatch, replays: Replays, faults: Sequence[Fault]
) -> str | None:
    board, lineup = replays.board, stored.lineup
    try:
        replay = replays.of(stored)
        match = Match(replay.board, replay.deal)
        if not _stand_ins_played_at_random(replay, match, faults):
            return "a seat that had forfeited did not play at random"
    except BrokenReplay as error:
        return f"its replay is broken: {error}"
    except ProgramFailed as failure:
        return f"the game's program {failure.what}"
    if not forfeiting(board, [fault.seat for fault in faults]) >= match.state._refusals.keys():
        return "the game refuses an answer of a seat that has no stored fault"
    if not all(_is_founded(ruling, store, stored, faults) for ruling in match.rulings):
        return "its early end does not follow from its stored faults and evaluations"
    outcome = final_outcome(match, [fault.seat for fault in faults])
    kinds = {fault.seat: fault.kind for fault in faults}
    seating = lineup.seating(board, replay.deal, stored.id.rotation)
    expected = outcome_facts(outcome) | {
        "bots": [lineup.members[member] for member in seating],
        "roles": [match.state.role(seat) for seat in range(board.seats)],
        "faults": [kinds.get(seat) for seat in range(board.seats)],
    }
    found = outcome_facts(stored.outcome) | {
        "bots": [seat.key for seat in stored.seats],
        "roles": [seat.role for seat in stored.seats],
        "faults": [seat.fault for seat in stored.seats],
    }
    for name, value in expected.items():
        if found[name] != value:
            return f"its {name} are stored as {found[name]}, but play out as {value}"
    return None


def _is_founded(
    ruling: Ruling, store: ResultsReader, stored: StoredMatch, faults: Sequence[Fault]
) -> bool:
    if ruling.ground is Ground.RESIGNED:
        return True
    if ruling.ground is Ground.FORFEITED:
        return any(fault.seat == ruling.seat for fault in faults)
    terms, made = store.settings().get("adjudicate"), [seat.decisions for seat in stored.seats]
    return (
        bool(terms)
        and parse_adjudication(terms).ruling(store.scoresheet(stored.id), made) == ruling
    )


def _stand_ins_played_at_random(replay: Replay, match: Match, faults: Sequence[Fault]) -> bool:
    """Plays the replay, and checks that each seat played at random after it faulted or resigned."""
    chance, made = Chance(replay.deal), Counter[int]()
    fault_at = {fault.seat: fault.decision for fault in faults}
    others = []
    for seat, answer in replay.answers(match):
        if made[seat] >= fault_at.get(seat, len(replay.choices)) or seat in match.resigned:
            random = random_choices(match.waiting[seat], chance, stand_in_stream(seat))
            if answer != sorted(random):
                others.append((seat, made[seat]))
        made[seat] += 1
    # A program refuses an answer only after it is played, and that seat is not asked again.
    return all(seat in match.state._refusals and at == made[seat] - 1 for seat, at in others)
