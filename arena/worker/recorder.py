"""Packs the matches of a batch for the store as they end."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from arena.lineups import Deals, Lineup, MatchId
from arena.store.records import (
    FAULT_CODES,
    SEAT,
    BoardInfo,
    CounterRow,
    MatchRow,
    NoteRow,
    SheetRow,
    StoredFault,
    of_matches,
    pack_counters,
    pack_notes,
    pack_scores,
)
from engine import replay
from engine.counters import Counts, add_counts
from engine.game import Board
from engine.referee.live_match import LiveMatch


class MatchKey(NamedTuple):
    """Identifies a match that is being played."""

    lineup: Lineup
    counter: int
    rotation: int
    seating: Sequence[int]


class Recorder:
    def __init__(self, board: Board) -> None:
        facts = BoardInfo.of(board)
        self._matches: list[tuple[MatchRow, int]] = []
        """Each match's row, with the number of decisions in it."""
        self._faults: list[StoredFault] = []
        self._notes: list[NoteRow] = []
        self._counters: list[CounterRow] = []
        self._counted: list[tuple[int, int, int, str, Counts]] = []
        """The same totals, each with its match and its bot."""
        self._sheets: list[SheetRow] = []
        self._roles = {name: code for code, name in enumerate(facts.roles)}
        self._sides = {name: code for code, name in enumerate(facts.sides)}

    def record(self, key: MatchKey, live_match: LiveMatch) -> None:
        lineup, counter, rotation, seating = key
        outcome, role = live_match.outcome, live_match.match.state.role
        scores, float_scores = pack_scores(outcome)
        faults = {}
        for fault in live_match.faults:
            faults[fault.seat] = FAULT_CODES.index(fault.kind)
            id = MatchId(lineup.id, counter, rotation)
            self._faults.append(StoredFault(id, lineup.members[seating[fault.seat]], fault))
        if live_match.notes:
            self._notes += pack_notes(MatchId(lineup.id, counter, rotation), live_match.notes)
        if counters := live_match.counters:
            id = MatchId(lineup.id, counter, rotation)
            self._counters += pack_counters(id, counters)
            self._counted += [(*id, lineup.members[seating[n]], counters[n]) for n in counters]
        if live_match.scoresheet:
            self._sheets.append((lineup.id, counter, rotation, live_match.scoresheet.pack()))
        seats, decisions = b"", 0
        for seat, seat_state in live_match.seat_states.items():
            decisions += seat_state.answered
            seats += SEAT.pack(
                seating[seat],
                self._roles[role(seat)],
                self._sides[outcome.sides[seat]],
                outcome.ranks[seat],
                faults.get(seat, 0),
                scores[seat],
                seat_state.answered,
                seat_state.thinking,
                seat_state.slowest,
            )
        choices = replay.pack(live_match.match.choices)
        row = lineup.id, rotation, counter, outcome.turns, seats, choices, float_scores
        self._matches.append((row, decisions))

    @property
    def has_faults(self) -> bool:
        return bool(self._faults)

    def notes(self, rows: Sequence[MatchRow]) -> list[NoteRow]:
        return of_matches(self._notes, rows)

    def counters(self, rows: Sequence[MatchRow]) -> list[CounterRow]:
        return of_matches(self._counters, rows)

    def wasted(self, counted: Mapping[str, Counts], rows: Sequence[MatchRow]) -> dict[str, Counts]:
        """The part of all that each bot has counted which is in none of these matches."""
        kept = defaultdict[str, dict[str, float]](dict)
        for *_, bot, counts in of_matches(self._counted, rows):
            add_counts(kept[bot], counts)
        wasted = defaultdict[str, dict[str, float]](dict)
        for bot, counts in counted.items():
            for name, total in counts.items():
                if not math.isclose(total, stored := kept[bot].get(name, 0)):
                    wasted[bot][name] = total - stored
        return dict(wasted)

    def sheets(self, rows: Sequence[MatchRow]) -> list[SheetRow]:
        return of_matches(self._sheets, rows)

    def results(self, deals: Sequence[Deals]) -> tuple[list[MatchRow], list[StoredFault], int]:
        """Returns the rows and faults of these deals, and their number of decisions."""
        wanted = {(lineup.id, counter) for lineup, counters in deals for counter in counters}
        matches = [(row, count) for row, count in self._matches if (row[0], row[2]) in wanted]
        faults = [fault for fault in self._faults if fault.match[:2] in wanted]
        return sorted(row for row, _ in matches), faults, sum(count for _, count in matches)
