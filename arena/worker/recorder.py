"""Packs the matches of a batch for the store as they end."""

from collections.abc import Sequence
from typing import NamedTuple

from arena.lineups import Lineup, MatchId
from arena.store.records import FAULT_CODES, SEAT, BoardInfo, MatchRow, StoredFault, pack_scores
from engine import replay
from engine.game import Board
from engine.referee.live_match import LiveMatch


class MatchKey(NamedTuple):
    """Which match a table is."""

    lineup: Lineup
    counter: int
    seating: Sequence[int]


class Recorder:
    def __init__(self, board: Board, rotation: int) -> None:
        facts = BoardInfo.of(board)
        self.rows: list[MatchRow] = []
        self.faults: list[StoredFault] = []
        self.decisions = 0
        self._rotation = rotation
        self._roles = {name: code for code, name in enumerate(facts.roles)}
        self._sides = {name: code for code, name in enumerate(facts.sides)}

    def record(self, key: MatchKey, live_match: LiveMatch) -> None:
        lineup, counter, seating = key
        outcome, role = live_match.outcome, live_match.match.state.role
        scores, float_scores = pack_scores(outcome)
        faults = {}
        for fault in live_match.faults:
            faults[fault.seat] = FAULT_CODES.index(fault.kind)
            id = MatchId(lineup.id, counter, self._rotation)
            self.faults.append(StoredFault(id, lineup.members[seating[fault.seat]], fault))
        seats = b""
        for seat, seat_state in live_match.seat_states.items():
            self.decisions += seat_state.answered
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
        row = lineup.id, self._rotation, counter, outcome.turns, seats, choices, float_scores
        self.rows.append(row)
