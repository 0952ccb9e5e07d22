"""Determinization: draws all that one seat does not know, to agree with the events that it saw."""

from collections import deque
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from copsarena.v1.departed_pb2 import Departed
from engine.chance import Chance
from engine.games.departed import events
from engine.games.departed.card_solver import HiddenCardSolver
from engine.games.departed.hands import Hands
from engine.games.departed.pieces import (
    HAND_SIZE,
    LEADERS,
    Duty,
    Equipment,
    Identity,
    Phase,
    Spot,
    Verb,
    equipment_for,
    followers,
    side_of,
)
from engine.games.departed.table import DepartedTable
from engine.games.wire_format import LogEntry
from engine.state import Seen, seen_by


def _spot(message: Departed.Spot) -> Spot:
    return Spot(message.seat, message.position)


def _look_at_all(hands: Hands, seat: int, observer: int) -> None:
    for spot in hands.face_down[seat]:
        hands.show(spot, observer)


class _IdentityTracker:
    """Tracks the identity cards through one seat's events.

    It also stores the public moves and repeats them on the cards that are drawn. That gives every
    other seat the knowledge that it would have with those cards.
    """

    def __init__(self, seats: int) -> None:
        self._solver = HiddenCardSolver(
            [*LEADERS, *followers(seats)], "identities", leaders=LEADERS
        )
        self._dealt = [range(seat * HAND_SIZE, (seat + 1) * HAND_SIZE) for seat in range(seats)]
        self._variable_at = [dict(enumerate(variables)) for variables in self._dealt]
        self._moves: list[list[tuple[Callable[..., object], tuple[Any, ...]]]] = [[]]
        self._shuffles: list[tuple[int, list[int]]] = []
        for variables in self._dealt:
            self._solver.share_hand(variables)
        for leader in LEADERS:
            self._solver.restrict(leader, range(seats * HAND_SIZE))

    def add_public_move(self, move: Callable[..., object], *arguments: object) -> None:
        self._moves[-1].append((move, arguments))

    def saw(self, sight: Departed.Sight) -> None:
        spot = sight.spot
        self._solver.saw(self._variable_at[spot.seat][spot.position], sight.identity)

    def holds(self, seat: int, leader: int) -> None:
        self._solver.restrict(leader, self._variable_at[seat].values())

    def swap(self, one: Spot, other: Spot) -> None:
        ones, others = self._variable_at[one.seat], self._variable_at[other.seat]
        ones[one.position], others[other.position] = others[other.position], ones[one.position]
        # If either seat now held both leaders, the match would be over.
        self._solver.share_hand(ones.values())
        self._solver.share_hand(others.values())
        self.add_public_move(Hands.swap, one, other)

    def shuffle(self, seat: int) -> None:
        variables = list(self._variable_at[seat].values())
        self._solver.shuffle(variables)
        self._shuffles.append((seat, variables))
        self._moves.append([])

    def keep_only(self, spot: Spot) -> None:
        self._variable_at[spot.seat] = {spot.position: self._variable_at[spot.seat][spot.position]}
        self.add_public_move(Hands.keep_only, spot)

    def deal(self, table: DepartedTable, chance: Chance) -> None:
        epochs = self._solver.draw(chance)
        dealt = [[epochs[0][variable] for variable in variables] for variables in self._dealt]
        table.roles = tuple(map(side_of, dealt))
        table.hands = hands = Hands(dealt)
        for epoch, moves in enumerate(self._moves):
            if epoch:
                seat, variables = self._shuffles[epoch - 1]
                hands.rearrange(seat, [epochs[epoch][variable] for variable in variables])
            for move, arguments in moves:
                move(hands, *arguments)


class _EquipmentTracker:
    """Tracks the equipment. Every seat sees when a card goes under the deck, to be drawn again."""

    def __init__(self, seats: int) -> None:
        cards = equipment_for(seats)
        self._solver = HiddenCardSolver(cards, "equipment")
        self._held = {seat: [seat] for seat in range(seats)}
        self._seen_by = {seat: 1 << seat for seat in range(seats)}
        self._deck = deque(range(seats, len(cards)))

    def saw(self, seat: int, card: int) -> None:
        """Records the kind of the card that the seat received last."""
        self._solver.saw(self._held[seat][-1], card)

    def draw(self, seat: int) -> None:
        if not self._held[seat]:
            self._seen_by[seat] = 1 << seat
        self._held[seat].append(self._deck.popleft())

    def discard(self, seat: int) -> None:
        self._solver.shuffle(self._held[seat])
        self._deck.append(self._held[seat].pop())
        self._seen_by[seat] = 1 << seat

    def lose(self, seat: int, *, permanently: bool = False) -> None:
        if not permanently:
            self._deck += self._held[seat]
        self._held[seat] = []

    def take(self, seat: int, victim: int) -> None:
        self._held[seat], self._held[victim] = self._held[victim], []
        self._seen_by[seat] = self._seen_by[victim] | 1 << seat

    def deal(self, table: DepartedTable, chance: Chance) -> None:
        cards = self._solver.draw(chance)[-1]
        table.deck = [cards[variable] for variable in self._deck]
        table.drawn = None
        for seat, player in enumerate(table.players):
            held = self._held[seat]
            player.equipment = cards[held[0]] if held else None
            player.equipment_seen_by = self._seen_by[seat] if held else 0
            if len(held) > 1:
                table.drawn = cards[held[1]]


class SeatKnowledge:
    """What one seat's events say of the hidden cards."""

    def __init__(self, seats: int, seen_events: Iterable[Departed.Event]) -> None:
        self._identities = _IdentityTracker(seats)
        self._equipment = _EquipmentTracker(seats)
        self.last_user = 0
        """The seat that was the last to use equipment."""
        for event in seen_events:
            self._record(event)

    def deal(self, table: DepartedTable, chance: Chance) -> None:
        """Deals identities and equipment that the seat cannot distinguish from the real ones."""
        self._identities.deal(table, chance)
        self._equipment.deal(table, chance)

    def _record(self, event: Departed.Event) -> None:
        identities, equipment, seat = self._identities, self._equipment, event.seat
        match event.WhichOneof("what"):
            case "moved":
                self._record_move(seat, event.moved)
            case "saw":
                identities.saw(event.saw)
            case "revealed":
                identities.saw(event.revealed)
                identities.add_public_move(Hands.turn_up, _spot(event.revealed.spot))
            case "detected":
                identities.add_public_move(Hands.show, _spot(event.detected), seat)
            case "holds_wounded":
                identities.holds(seat, event.holds_wounded)
            case "received":
                equipment.saw(seat, event.received)
            case "discarded":
                equipment.discard(seat)
            case "hit" if event.hit == Departed.INJURY_DEATH:
                equipment.lose(seat)

    def _record_move(self, seat: int, move: Departed.Action) -> None:
        match move.verb:
            case Departed.VERB_INVESTIGATE:
                self._identities.add_public_move(Hands.show, _spot(move.spots[0]), seat)
            case Departed.VERB_EQUIP:
                self._equipment.draw(seat)
            case Departed.VERB_KEEP:
                self._equipment.saw(seat, move.equipment)
            case Departed.VERB_USE:
                self._record_use(seat, Equipment(move.equipment), move)

    def _record_use(self, user: int, card: Equipment, move: Departed.Action) -> None:
        identities, equipment = self._identities, self._equipment
        self.last_user = user
        equipment.saw(user, card)
        equipment.lose(user, permanently=card is Equipment.PLANTED_EVIDENCE)
        match card:
            case Equipment.BLACKMAIL:
                identities.swap(*map(_spot, move.spots))
            case Equipment.DEFIBRILLATOR:
                identities.keep_only(_spot(move.spots[0]))
            case Equipment.EVIDENCE_BAG:
                equipment.take(user, move.seat)
            case Equipment.FLASHBANG:
                identities.shuffle(user)
            case Equipment.POLYGRAPH:
                identities.add_public_move(_look_at_all, move.seat, user)
                identities.add_public_move(_look_at_all, user, move.seat)
            case Equipment.WIRETAP:
                for spot in move.spots:
                    identities.add_public_move(Hands.show, _spot(spot), user)


def disguise(table: DepartedTable, seat: int, chance: Chance) -> None:
    """Uses only the seat's events, so that the conformance kit finds a view that shows more."""
    seen_events = seen_by(seat, table.log)
    SeatKnowledge(len(table.seats), map(Departed.Event.FromString, seen_events)).deal(table, chance)


class _History(NamedTuple):
    seen: Seen
    knowledge: SeatKnowledge
    log: list[LogEntry]


class _HistoryCache:
    """A search imagines many states from the same events, so this reads those only once."""

    def __init__(self) -> None:
        self._last: _History | None = None

    def __call__(self, seen: Seen) -> _History:
        last = self._last
        if last is None or last.seen is not seen or len(last.log) != len(seen.events):
            knowledge = SeatKnowledge(seen.board.seats, seen.events)
            last = self._last = _History(seen, knowledge, list(map(events.log_entry, seen.events)))
        return last


_read_history = _HistoryCache()


def imagine(table: DepartedTable, seen: Seen) -> None:
    """Changes a newly dealt table into one that gives the seat the same view and question."""
    _, knowledge, log = _read_history(seen)
    knowledge.deal(table, table.chance)
    table.log = log.copy()
    _tell_others(table, seen.seat)
    _copy_public(table, seen.view)
    if table.phase not in (Phase.ACT, Phase.AIM):
        # A duty in a window comes from the card just used. The window resumes after its user.
        window = table.window_seats()
        place = window.index(knowledge.last_user) + 1 if table.duties else window.index(seen.seat)
        table.window = window[place:]


def _tell_others(table: DepartedTable, observer: int) -> None:
    """Tells the other seats the secrets that they know, so that `imagine` works for them too."""
    hands = table.hands
    hidden = [(spot, hands[spot]) for spots in hands.face_down for spot in spots]
    for seat, player in enumerate(table.players):
        if seat != observer:
            for spot, card in hidden:
                if card.seen_by >> seat & 1:
                    table.log.append(events.saw(seat, spot, card.identity))
            if player.equipment:
                table.log.append(events.received(seat, player.equipment))


def _copy_public(table: DepartedTable, view: Departed.View) -> None:
    for player, shown in zip(table.players, view.players, strict=True):
        player.dead, player.armed, player.planted = shown.dead, shown.armed, shown.planted
        player.wounded = Identity(shown.wounded) if shown.wounded else None
        player.aim = shown.aim if shown.HasField("aim") else None
    table.turn, table.active, table.phase = view.turn, view.active, Phase(view.phase)
    table.duties = [Duty(duty.seat, Verb(duty.verb)) for duty in view.duties]
    table.guns, table.anticlockwise, table.reversing = view.guns, view.anticlockwise, view.reversing
    table.next = view.next if view.HasField("next") else None
    table.investigated = _spot(view.investigated) if view.HasField("investigated") else None
