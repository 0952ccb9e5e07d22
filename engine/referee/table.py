"""One match under the referee: who sits where, whose turn it is, and who has forfeited."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from engine.chance import Chance
from engine.faults import Fault, forfeiting, stand_in_stream, with_forfeits
from engine.game import Board
from engine.match import Match, random_choices
from engine.messages import Feed
from engine.state import Outcome

if TYPE_CHECKING:
    from engine.referee.player import Player


class Place(Feed):
    """A seat, with the player in it and its clock."""

    __slots__ = (
        "bank",
        "due",
        "excused",
        "number",
        "player",
        "slowest",
        "table",
        "thinking",
    )

    def __init__(self, table: Table, seat: int, player: Player) -> None:
        super().__init__(table.match, seat)
        self.table = table
        self.player = player
        player.seats_held += 1
        self.number = 0
        """What the match is called on the player's stream."""
        self.due = False
        """Whether the player has yet to answer for it."""
        self.excused = False
        """Whether a failure that may have been another match's has been let pass."""
        self.bank = player.limits.time_bank
        self.thinking = 0.0
        """Seconds in all. The decisions of one message share its time equally."""
        self.slowest = 0.0


class Table:
    outcome: Outcome
    """With forfeits ranked last. It is set when the match is over."""

    def __init__(
        self,
        board: Board,
        deal: bytes,
        players: Sequence[Player | None],
        done: Callable[[Table], None],
    ) -> None:
        """A seat with no player is played at random."""
        self.deal = deal
        self.match = Match(board, deal)
        self.places = {seat: Place(self, seat, each) for seat, each in enumerate(players) if each}
        self.faults: list[Fault] = []
        self._done = done
        self._absent = set(range(board.seats)) - self.places.keys()
        self._stand_in = Chance(deal)

    def move_on(self) -> None:
        """Hands each open question to its player, or ends the match if there is none."""
        waiting = self.match.waiting
        if self._absent:
            self._play_for_absent()
        for seat in waiting:
            place = self.places[seat]
            if not place.due:
                place.due = True
                place.player.due.append(place)
        if not waiting:
            self._end()

    def forfeit(self, fault: Fault) -> None:
        self.faults.append(fault)
        self.hand_over(forfeiting(self.match.board, [fault.seat]))

    def hand_over(self, seats: Iterable[int]) -> None:
        """Lets random play finish the part of these seats."""
        for seat in seats:
            self._absent.add(seat)
            place = self.places.get(seat)
            if place and place in place.player.due:
                place.player.due.remove(place)
        self.move_on()

    def _play_for_absent(self) -> None:
        waiting = self.match.waiting
        while absent := self._absent & waiting.keys():
            seat = min(absent)
            choices = random_choices(waiting[seat], self._stand_in, stand_in_stream(seat))
            self.match.answer(seat, choices)

    def _end(self) -> None:
        outcome = self.match.state.outcome
        assert outcome is not None
        faults = {fault.seat: f"{fault.kind}: {fault.detail}" for fault in self.faults}
        self.outcome = with_forfeits(self.match.board, outcome, faults) if faults else outcome
        for place in self.places.values():
            place.player.leave(place, faults.get(place.seat, ""))
            del place.table  # With no cycle left, the match is freed as soon as it is let go.
        self._done(self)
