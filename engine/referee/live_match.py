"""One match under the referee: who sits where, whose turn it is, and who has forfeited."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from engine.chance import Chance
from engine.counters import Counts, add_counts
from engine.faults import Fault, FaultKind, final_outcome, forfeiting, stand_in_stream
from engine.game import Board
from engine.game_faults import RULES_ERRORS, GameError, GameFault
from engine.hangs import calls_rules, watch_for_hangs
from engine.limits import OverLimit, check_end
from engine.match import Answer, IllegalAnswer, Match, random_choices
from engine.messages import SeatMessages
from engine.referee.clock import ClockControl
from engine.referee.game_clock import GameClock
from engine.replay import Note
from engine.rulings import Ground, Ruling
from engine.scoresheet import Adjudication, Evaluation, Scoresheet
from engine.state import Outcome

if TYPE_CHECKING:
    from engine.referee.session import BotSession

MAX_NOTE_BYTES = 16 << 10
"""For all the notes of one seat in one match. The notes past this limit are dropped."""


class Outage(NamedTuple):
    """A seat's bot has said that it is unavailable."""

    seat: int
    reason: str


class SeatState(SeatMessages):
    """A seat of a live match, with its bot's session and its clock."""

    __slots__ = (
        "bank",
        "due",
        "live_match",
        "number",
        "retried",
        "session",
        "slowest",
        "thinking",
    )

    def __init__(self, live_match: LiveMatch, seat: int, session: BotSession) -> None:
        super().__init__(live_match.match, seat)
        self.live_match = live_match
        self.session = session
        session.seats_held += 1
        self.number = 0
        """The match's number on the bot's stream."""
        self.due = False
        """Whether the bot owes an answer for this seat."""
        self.retried = False
        """Whether it has used its one retry after a failure that another match may have caused."""
        self.bank = session.limits.time_bank
        self.thinking = 0.0
        """The total time in seconds. The decisions of one message share its time equally."""
        self.slowest = 0.0

    def keep_note(self, text: str) -> None:
        """Keeps the note on the answer that is about to be played."""
        live_match = self.live_match
        if not live_match.note_bytes:
            live_match.note_bytes = Counter()
        live_match.note_bytes[self.seat] += len(text.encode())
        if text and live_match.note_bytes[self.seat] <= MAX_NOTE_BYTES:
            live_match.notes.append(Note(self.seat, self.answered, text))

    def count(self, counts: Counts) -> None:
        if self.live_match.counters is None:
            self.live_match.counters = {}
        add_counts(self.live_match.counters.setdefault(self.seat, {}), counts)

    @calls_rules
    def answer(self, answer: Answer) -> None:
        """Plays the answer, or raises IllegalAnswer. If the rules fail, the match is abandoned."""
        try:
            self.match.answer(self.seat, answer)
        except IllegalAnswer:
            raise
        except RULES_ERRORS as error:
            self.live_match.fail(error)
        self._seed = None  # This is `mark_answered`, without the cost of a call.
        self.answered += 1


class LiveMatch:
    outcome: Outcome
    """The outcome with forfeits ranked last. It is set when the match is over."""
    is_abandoned = False
    """Whether it ended with no result."""
    game_fault: GameFault | None = None
    outage: Outage | None = None
    counters: dict[int, dict[str, float]] | None = None
    """The totals of each seat that has counted anything."""
    note_bytes: Counter[int] | None = None
    scoresheet: Scoresheet | None = None
    """It has one only under a clock, or once a bot has given an evaluation."""
    _clocks: list[GameClock] | None = None

    @calls_rules
    def __init__(
        self,
        board: Board,
        deal: bytes,
        sessions: Sequence[BotSession | None],
        done: Callable[[LiveMatch], None],
        adjudication: Adjudication | None = None,
    ) -> None:
        """A seat with no session is played at random. Raises GameError if dealing fails."""
        watch_for_hangs()
        self.deal = deal
        self._adjudication = adjudication
        try:
            self.match = Match(board, deal)
        except RULES_ERRORS as error:
            raise GameError(GameFault.of(board, deal, None, error)) from None
        self.seat_states = {
            seat: SeatState(self, seat, session) for seat, session in enumerate(sessions) if session
        }
        self.faults: list[Fault] = []
        self.notes: list[Note] = []
        self._done = done
        self._absent = set(range(board.seats)) - self.seat_states.keys()
        self._stand_in = Chance(deal)

    def advance(self) -> None:
        """Queues each waiting question with its bot, or ends the match if there is none."""
        waiting = self.match.waiting
        if self._absent:
            self._play_for_absent()
            if self._clocks and self.faults and waiting and self.match.board.can_stop:
                # Playing on would only give the winner a chance to lose on time as well.
                self.match.rule(Ruling(Ground.FORFEITED, self.faults[0].seat))
        if self.match.state._refusals and (refused := self._record_refusals()):
            self.play_randomly_for(forfeiting(self.match.board, refused))
            return
        for seat in waiting:
            try:
                seat_state = self.seat_states[seat]
            except KeyError:
                self.fail(OverLimit(f"A question is for seat {seat}, which does not exist."))
                return
            if not seat_state.due:
                seat_state.due = True
                seat_state.session.due.append(seat_state)
        if not waiting and not self.is_abandoned and self._has_valid_end():
            self._end()

    def clocks(self, control: ClockControl) -> list[GameClock]:
        """The game clock of each seat, in a run that has a clock."""
        if self._clocks is None:
            self._clocks = [GameClock(control) for _ in range(self.match.board.seats)]
        return self._clocks

    def sheet(self) -> Scoresheet:
        self.scoresheet = self.scoresheet or Scoresheet()
        return self.scoresheet

    def evaluate(self, seat_state: SeatState, evaluation: Evaluation) -> None:
        """Records the evaluation of the answer just played, which may adjudicate the match."""
        match, sheet = self.match, self.sheet()
        sheet.evaluations[seat_state.seat][seat_state.answered - 1] = evaluation
        if self._adjudication and match.board.can_stop and match.waiting and not self._absent:
            made = [seated.answered for seated in self.seat_states.values()]
            if ruling := self._adjudication.ruling(sheet, made):
                match.rule(ruling)

    def resign(self, seat_state: SeatState) -> None:
        if self.is_abandoned or not seat_state.due:  # Its side has forfeited meanwhile.
            return
        self._drop_note(seat_state.seat, seat_state.answered)
        self.match.rule(Ruling(Ground.RESIGNED, seat_state.seat))
        self.play_randomly_for(forfeiting(self.match.board, [seat_state.seat]))

    def fail(self, error: BaseException) -> None:
        """Abandons the match because of an error in its rules."""
        if not self.is_abandoned:  # A late answer to an abandoned match raises an error too.
            self.game_fault = GameFault.of(self.match.board, self.deal, self.match, error)
            self.abandon()

    def postpone(self, outage: Outage) -> None:
        """Abandons the match, so that it can be played when the bot is available again."""
        self.outage = outage
        self.abandon()

    def abandon(self) -> None:
        """Ends the match with no result. Its bots are told of a draw, so that they forget it."""
        self.is_abandoned = True
        self.match.waiting.clear()
        self.match.state._close()
        seats = self.match.board.seats
        self.outcome = Outcome([""] * seats, [1] * seats, 0)
        for seat_state in self.seat_states.values():
            seat_state.due = False
            if seat_state in seat_state.session.due:
                seat_state.session.due.remove(seat_state)
            seat_state.events_sent = len(self.match.state.log)  # The rest may be over the limit.
            seat_state.session.leave(seat_state, "")
        self._done(self)

    def forfeit(self, fault: Fault) -> None:
        self.faults.append(fault)
        self._drop_note(fault.seat, fault.decision)
        self.play_randomly_for(forfeiting(self.match.board, [fault.seat]))

    def _drop_note(self, seat: int, decision: int) -> None:
        """For an answer that is not played, since its note would have no move."""
        self.notes = [note for note in self.notes if note[:2] != (seat, decision)]

    def play_randomly_for(self, seats: Iterable[int]) -> None:
        """Plays these seats at random for the rest of the match."""
        for seat in seats:
            self._absent.add(seat)
            seat_state = self.seat_states.get(seat)
            if seat_state and seat_state.due:
                seat_state.due = False
                if seat_state in seat_state.session.due:
                    seat_state.session.due.remove(seat_state)
        self.advance()

    def _record_refusals(self) -> list[int]:
        """Charges the seats whose last answer the rules have just refused, and returns them."""
        refusals = self.match.state._refusals
        refused = [seat for seat in refusals if seat not in self._absent and not self.is_abandoned]
        for seat in refused:
            seat_state, (detail, answer, *_) = self.seat_states[seat], refusals[seat]
            decision, log = max(seat_state.answered - 1, 0), seat_state.session.log_tail()
            self.faults.append(Fault(seat, FaultKind.ILLEGAL, detail, decision, answer, log))
        return refused

    @calls_rules
    def _play_for_absent(self) -> None:
        waiting = self.match.waiting
        try:
            while absent := self._absent & waiting.keys():
                seat = min(absent)
                choices = random_choices(waiting[seat], self._stand_in, stand_in_stream(seat))
                self.match.answer(seat, choices)
        except RULES_ERRORS as error:
            self.fail(error)

    @calls_rules
    def _has_valid_end(self) -> bool:
        try:
            check_end(self.match.state)
        except RULES_ERRORS as error:
            self.fail(error)
        return not self.is_abandoned

    def _end(self) -> None:
        faults = {fault.seat: f"{fault.kind}: {fault.detail}" for fault in self.faults}
        self.outcome = final_outcome(self.match, faults)
        for seat_state in self.seat_states.values():
            seat_state.session.leave(seat_state, faults.get(seat_state.seat, ""))
            # Without this reference cycle, the match is freed as soon as its last user drops it.
            del seat_state.live_match
        self._done(self)
