"""Turns stored matches back into the decisions that their bots were asked, one match at a time."""

import json
import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Any, TextIO

from google.protobuf.json_format import MessageToDict

from arena.config.match_terms import clock_control
from arena.report.queries.matches import (
    FoundMatch,
    MatchFilter,
    MatchRecord,
    MatchResult,
    find_matches,
)
from arena.store.reader import ResultsReader
from bots import Result, Seat, Turn
from copsarena.v1.referee_pb2 import Decision, RefereeMessage
from engine.errors import ArenaError
from engine.game import Game
from engine.match import Answer, Match
from engine.messages import SeatMessages
from engine.referee.clock import ClockControl
from engine.referee.game_clock import GameClock, tell_clocks
from engine.replay import BrokenReplay, Replay
from engine.scoresheet import Scoresheet

_CACHED_MESSAGES = 4096


@dataclass(frozen=True)
class DecisionRecord:
    """One decision that a bot made, as the Python interface gives it."""

    match: MatchRecord
    number: int
    """Counts the seat's own decisions, from 0."""
    turn: Turn
    choices: Sequence[int]
    """The indexes of the chosen options. It is empty if the answer was not a listed option."""
    note: str
    result: Result
    _action: bytes | None = field(repr=False)
    _events_after: Sequence[bytes] = field(repr=False)
    _full_view: bytes | None = field(repr=False)

    @property
    def answer(self) -> Any:
        """What `decide` would return: one of the game's Actions, or in a plan a list of them."""
        if self._action is not None:
            return self.turn.Action.FromString(self._action)
        chosen = [self.turn.options[index] for index in self.choices]
        return chosen[0] if self.turn.picks == 1 else chosen

    @property
    def events_after(self) -> list[Any]:
        """The Events that the seat saw from this answer until its next decision, or the end."""
        return self.turn.seat._decode("Event", self._events_after)


class _StoredClocks:
    """Follows the clocks of a match through its scoresheet."""

    def __init__(self, control: ClockControl, sheet: Scoresheet, seats: int) -> None:
        self._control, self._sheet, self._made = control, sheet, Counter[int]()
        self._left_ms = [GameClock(control).left_ms] * seats

    def tell(self, decision: Decision, game: Game, seat: int) -> None:
        tell_clocks(decision, game, seat, self._left_ms, self._control)

    def press(self, seat: int) -> None:
        self._left_ms[seat] = self._sheet.clocks[seat].get(self._made[seat], self._left_ms[seat])
        self._made[seat] += 1


def find_decisions(
    store: ResultsReader, wanted: MatchFilter, *, notes: bool, full_view: bool = False
) -> Iterator[tuple[FoundMatch, Game, list[DecisionRecord]]]:
    """Yields each match that fits, with the decisions of its fitting seats in the order of play."""
    settings, replays = store.settings(), {}
    limit_ms = math.ceil(1000 * settings["move_time"])
    control = clock_control(settings["clock"]) if settings.get("clock") else None
    for found in find_matches(store, wanted):
        match, board = found.match, found.match.lineup.board
        if board not in replays:
            replays[board] = store.replays(match.lineup)
        replay = replays[board].of(match, store.notes(match.id, found.seats) if notes else ())
        faults = store.faults(match.id) if any(seat.fault for seat in match.seats) else ()
        reasons = {f.fault.seat: f"{f.fault.kind}: {f.fault.detail}" for f in faults}
        clocks = None
        if control:
            clocks = _StoredClocks(control, store.scoresheet(match.id), len(match.seats))
        try:
            decisions = _replay(found, replay, reasons, limit_ms, clocks, full_view)
        except BrokenReplay as error:
            raise ArenaError(
                f"The replay of {match.id} is broken: {error}. Check the folder with: arena verify"
            ) from None
        yield found, replay.board.game, decisions


def _replay(
    found: FoundMatch,
    replay: Replay,
    faults: dict[int, str],
    limit_ms: int,
    clocks: _StoredClocks | None,
    full_view: bool,
) -> list[DecisionRecord]:
    """Builds each seat's messages with the referee's own code, so they hide the same things."""
    stored, match = found.match, Match(replay.board, replay.deal)
    senders = {seat: SeatMessages(match, seat) for seat in found.seats}
    sent = {seat: RefereeMessage() for seat in found.seats}
    for seat, sender in senders.items():
        sender.add_start(sent[seat], 0, with_schema=False)
    made: list[tuple[int, int, Answer, str, bytes | None]] = []
    for seat, answer, note in replay.noted_answers(match):
        # The seat's later decisions, if it has any, were made by random play after a fault.
        if seat in senders and (number := senders[seat].answered) < stored.seats[seat].decisions:
            senders[seat].add_decision(sent[seat], 0, number, limit_ms)
            senders[seat].mark_answered()
            if clocks:
                clocks.tell(sent[seat].decisions[-1], replay.board.game, seat)
            everything = match.state.view(None).SerializeToString() if full_view else None
            made.append((seat, number, answer, note.text if note else "", everything))
        if clocks:
            clocks.press(seat)
    for seat, sender in senders.items():
        sender.add_end(sent[seat], 0, stored.outcome, faults.get(seat, ""))
    seats = {seat: Seat(message.started[0]) for seat, message in sent.items()}
    record, decisions = MatchRecord.of(stored), []
    for seat, number, answer, text, everything in made:
        asked, end = sent[seat].decisions, sent[seat].ended[0]
        turn, result = Turn(seats[seat], asked[number]), Result(seats[seat], end)
        after = (asked[number + 1] if number + 1 < len(asked) else end).events[:]
        choices, action = ([], answer) if isinstance(answer, bytes) else (answer, None)
        decisions.append(
            DecisionRecord(record, number, turn, choices, text, result, action, after, everything)
        )
    return decisions


def write_decisions(
    store: ResultsReader, wanted: MatchFilter, out: TextIO, *, notes: bool, full_view: bool
) -> None:
    """Writes a line of JSON for each decision."""
    for found, game, decisions in find_decisions(store, wanted, notes=notes, full_view=full_view):
        for decision in decisions:
            out.write(json.dumps(_as_json(found, decision, _decoder(game))) + "\n")


def message_as_json(message: Any) -> dict[str, Any]:
    """Protobuf's JSON, with the names of the .proto file and with the fields that are 0."""
    return MessageToDict(
        message, preserving_proto_field_name=True, always_print_fields_with_no_presence=True
    )


@cache
def _decoder(game: Game) -> Callable[[str, bytes], object]:
    """Options and events repeat a lot, and decoding them is most of the cost of an export."""
    return lru_cache(_CACHED_MESSAGES)(lambda kind, data: message_as_json(game.decode(kind, data)))


def _as_json(
    found: FoundMatch, decision: DecisionRecord, decode: Callable[[str, bytes], object]
) -> dict[str, object]:
    turn, sent, result = decision.turn, decision.turn._decision, decision.result
    seat = found.match.seats[turn.seat.number]
    chosen = [sent.options[index] for index in decision.choices] or [decision._action or b""]
    everything = decision._full_view
    return {
        "match": decision.match.id,
        "board": decision.match.board,
        "seat": turn.seat.number,
        "bot": seat.bot,
        "version": seat.version,
        "role": seat.role,
        "decision": decision.number,
        "setup": decode("Setup", turn.seat._start.setup),
        "events": [decode("Event", data) for data in sent.events],
        "view": decode("View", sent.view),
        **({} if everything is None else {"full_view": decode("View", everything)}),
        "options": [decode("Action", data) for data in sent.options],
        "picks": turn.picks,
        "limits": list(sent.limits),
        "open": turn.open,
        **({"clocks": turn.clocks} if sent.clocks_ms else {}),
        "seed": str(turn.seed),  # A JavaScript number can't hold 64 bits.
        "choices": list(decision.choices),
        "answer": [decode("Action", data) for data in chosen],
        "note": decision.note,
        "events_after": [decode("Event", data) for data in decision._events_after],
        "result": MatchResult.of(seat, found.match.seats),
        "side": seat.side,
        "rank": result.rank,
        "ranks": result.ranks,
        "score": result.score,
        "fault": seat.fault,
    }
