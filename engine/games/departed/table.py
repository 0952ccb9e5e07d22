"""The cards and guns on the table, and the changes that actions and equipment both make."""

import copy
from dataclasses import dataclass
from functools import cache
from typing import Self

from engine.chance import Chance
from engine.game import Board
from engine.games.departed import events
from engine.games.departed.hands import Hands
from engine.games.departed.pieces import (
    GUNS,
    LEADERS,
    Duty,
    Ending,
    Equipment,
    Identity,
    Injury,
    Move,
    Phase,
    Side,
    Spot,
    Verb,
    equipment_for,
    followers,
    side_of,
)
from engine.state import Outcome, State

_SHOT_WINDOW = Phase.SHOT_WINDOW


@dataclass(slots=True)
class PlayerStatus:
    """What a seat has besides its identity cards."""

    dead: bool = False
    wounded: Identity | None = None
    """The wounded leader that it holds."""
    armed: bool = False
    aim: int | None = None
    planted: bool = False
    equipment: Equipment | None = None
    equipment_seen_by: int = 0
    """A bit for each seat that knows which equipment it is."""


@cache
def _play_order(seats: int, start: int, anticlockwise: bool) -> tuple[int, ...]:
    """Every seat in the direction of play, from the one after `start` to `start` itself."""
    step = -1 if anticlockwise else 1
    return tuple((start + step * distance) % seats for distance in range(1, seats + 1))


class DepartedTable(State[Move]):
    """The state of a match without the order of play, which `rules.DepartedState` adds."""

    def __init__(self, board: Board, chance: Chance) -> None:
        super().__init__(board, chance)
        self.seats = range(board.seats)
        self.players = [PlayerStatus() for _ in self.seats]
        self.hands = Hands(self._deal_identities())
        self.roles = tuple(map(self.side, self.seats))
        self.deck = chance.shuffled("equipment", equipment_for(board.seats))
        """The equipment deck, with the top card first."""
        self.drawn: Equipment | None = None
        """The active seat's second card, until it has chosen which to keep."""
        self.guns = GUNS[board.seats]
        """How many guns lie in the middle."""

        self.turn = 0
        self.active = chance.below("first turn", board.seats)
        self.phase = Phase.ACT
        self.duties: list[Duty] = []
        self.window: tuple[int, ...] = ()
        """The seats that may still use equipment in the open window, in order."""
        self.investigated: Spot | None = None
        self.anticlockwise = False
        self.reversing = False
        self.next: int | None = None
        """The seat that has claimed the next turn."""
        self.ending: Ending | None = None

        for seat in self.seats:
            self.look(seat, *self.hands.spots[seat])
            self.give(seat, self.deck.pop(0))

    def _deal_identities(self) -> list[list[Identity]]:
        shuffled = self.chance.shuffled
        pile = shuffled("identities", followers(len(self.seats)))
        firsts = shuffled("identities", [*LEADERS, *(pile.pop() for _ in self.seats[2:])])
        return [shuffled("identities", [first, pile.pop(), pile.pop()]) for first in firsts]

    def role(self, seat: int) -> str:
        return self.roles[seat].word

    def side(self, seat: int) -> Side:
        return side_of(self.hands.identities(seat), self.players[seat].planted)

    def others(self, seat: int) -> list[int]:
        """The other living seats."""
        players = self.players
        return [other for other in self.seats if other != seat and not players[other].dead]

    def play_order_after(self, seat: int) -> tuple[int, ...]:
        return _play_order(len(self.seats), seat, self.anticlockwise)

    def window_seats(self) -> tuple[int, ...]:
        """The seats of this phase's window, in order. A shot window leaves out the shooter."""
        seats = _play_order(len(self.seats), self.active, self.anticlockwise)
        return seats[:-1] if self.phase is _SHOT_WINDOW else seats

    def look(self, seat: int, *spots: Spot) -> None:
        for spot in spots:
            self.log.append(events.saw(seat, spot, self.hands.show(spot, seat)))

    def turn_up(self, spot: Spot) -> None:
        self.hands.turn_up(spot)
        self.log.append(events.revealed(spot, self.hands[spot].identity))

    def must_reveal(self, seat: int) -> None:
        if self.hands.face_down[seat]:
            self.duties.append(Duty(seat, Verb.REVEAL))

    def give(self, seat: int, card: Equipment, seen_by: int = 0) -> None:
        player = self.players[seat]
        if player.equipment:
            self.drawn = card
            self.duties.append(Duty(seat, Verb.KEEP))
        else:
            player.equipment, player.equipment_seen_by = card, seen_by | 1 << seat
        self.log.append(events.received(seat, card))

    def take_equipment(self, seat: int) -> Equipment:
        player = self.players[seat]
        card, player.equipment, player.equipment_seen_by = player.equipment, None, 0
        assert card
        return card

    def arm(self, seat: int) -> None:
        self.guns -= 1
        self.players[seat].armed = True

    def disarm(self, seat: int) -> None:
        player = self.players[seat]
        self.guns += player.armed
        player.armed, player.aim = False, None

    def hit(self, seat: int) -> None:
        player = self.players[seat]
        leader = next((card for card in self.hands.identities(seat) if card in LEADERS), None)
        injury = Injury.WOUND if leader and not player.wounded else Injury.DEATH
        self.log.append(events.hit(seat, injury))
        for spot in self.hands.face_down[seat]:
            self.turn_up(spot)
        if injury is Injury.WOUND:
            player.wounded = leader
            return
        player.dead = True
        self.disarm(seat)
        if player.equipment:
            self.deck.append(self.take_equipment(seat))
        if leader:
            self.end(Ending(Side.GANG if leader is Identity.DETECTIVE else Side.POLICE))

    def end(self, ending: Ending) -> None:
        sides = [self.side(seat) for seat in self.seats]
        ranks = [1 if ending.winner in (side, None) else 2 for side in sides]
        self.ending = ending
        self.outcome = Outcome([side.word for side in sides], ranks, self.turn)
        self.log.append(events.ended(self.active, ending))

    def clone(self) -> Self:
        duplicate = copy.copy(self)
        duplicate.chance = copy.deepcopy(self.chance)
        duplicate.outcome = copy.deepcopy(self.outcome)
        duplicate.log = self.log.copy()
        duplicate.players = [copy.copy(player) for player in self.players]
        duplicate.hands = self.hands.clone()
        duplicate.deck = self.deck.copy()
        duplicate.duties = self.duties.copy()
        return duplicate
