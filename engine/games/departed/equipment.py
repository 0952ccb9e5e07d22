"""The sixteen equipment cards: when each can be used, its targets and its effect."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import combinations, product
from typing import ClassVar

from engine.games.departed import events
from engine.games.departed.pieces import (
    MAX_SEATS,
    Duty,
    Ending,
    Equipment,
    Move,
    Phase,
    Side,
    Spot,
    Verb,
    shared_move,
)
from engine.games.departed.table import DepartedTable


class EquipmentRule(ABC):
    """The rule of one card. By default, the card can be used at any time and has no target."""

    card: ClassVar[Equipment]
    when: ClassVar[tuple[Phase, ...]] = (Phase.ACT, Phase.SHOT_WINDOW, Phase.END_WINDOW)

    def __init__(self) -> None:
        self.plain = (Move(Verb.USE, self.card),)
        self._on_seat = [Move(Verb.USE, self.card, seat) for seat in range(MAX_SEATS)]

    def uses(self, table: DepartedTable, user: int) -> Sequence[Move]:
        """A move for each choice of targets."""
        return self.plain

    @abstractmethod
    def apply(self, table: DepartedTable, user: int, move: Move) -> None: ...

    def on_seats(self, seats: Iterable[int]) -> list[Move]:
        return [self._on_seat[seat] for seat in seats]


@cache
def _between(card: Equipment, one: tuple[Spot, ...], other: tuple[Spot, ...]) -> list[Move]:
    return [shared_move(Verb.USE, card, None, pair) for pair in product(one, other)]


def _on_pairs(card: Equipment, *hands: tuple[Spot, ...]) -> list[Move]:
    moves = []
    for one, other in combinations(hands, 2):
        moves += _between(card, one, other)
    return moves


def _armed_others(table: DepartedTable, user: int) -> list[int]:
    players = table.players  # A dead seat has no gun.
    return [seat for seat in table.seats if players[seat].armed and seat != user]


class Blackmail(EquipmentRule):
    card = Equipment.BLACKMAIL

    def uses(self, table: DepartedTable, user: int) -> Sequence[Move]:
        return _on_pairs(self.card, *[table.hands.spots[seat] for seat in table.others(user)])

    def apply(self, table: DepartedTable, user: int, move: Move) -> None:
        hands = table.hands
        wounded = [table.players[spot.seat].wounded for spot in move.spots]
        hands.swap(*move.spots)
        for spot in move.spots:
            if not hands[spot].face_up:
                table.look(spot.seat, spot)
        for seat, _ in move.spots:
            leader = next((card for card in hands.identities(seat) if card in wounded), None)
            table.players[seat].wounded = leader
            if leader:
                table.log.append(events.holds_wounded(seat, leader))
        for seat, _ in move.spots:
            if table.side(seat) is Side.SOLO:
                table.end(Ending(Side.SOLO, seat))


class Coffee(EquipmentRule):
    card = Equipment.COFFEE
    when = (Phase.END_WINDOW,)

    def uses(self, table: DepartedTable, user: int) -> Sequence[Move]:
        return self.plain if user != table.active else ()

    def apply(self, table: DepartedTable, user: int, move: Move) -> None:
        table.next = user


class Defibrillator(EquipmentRule):
    card = Equipment.DEFIBRILLATOR

    def uses(self, table: DepartedTable, user: int) -> Sequence[Move]:
        return [
            shared_move(Verb.USE, self.card, None, (spot,))
            for seat, player in enumerate(table.players)
            if player.dead
            for spot in table.hands.spots[seat]
        ]

    def apply(self, table: DepartedTable, user: int, move: Move) -> None:
        (spot,) = move.spots
        table.players[spot.seat].dead = False
        table.hands.keep_only(spot)


class EvidenceBag(EquipmentRule):
    card = Equipment.EVIDENCE_BAG

    def uses(self, table: DepartedTable, user: int) -> Sequence[Move]:
        return self.on_seats(seat for seat in table.others(user) if table.players[seat].equipment)

    def apply(self, table: DepartedTable, user: int, move: Move) -> None:
        seen_by = table.players[move.target].equipment_seen_by
        table.give(user, table.take_equipment(move.target), seen_by)


class Flashbang(EquipmentRule):
    card = Equipment.FLASHBANG

    def apply(self, table: DepartedTable, user: int, move: Move) -> None:
        order = table.chance.shuffled(f"flashbang {user}", table.hands.identities(user))
        table.hands.rearrange(user, order)
        table.look(user, *table.hands.spots[user])


class K9Unit(EquipmentRule):
    card = Equipment.K9_UNIT

    def uses(self, table: DepartedTable, user: int) -> Sequence[Move]:
        return self.on_seats(_armed_others(table, user))

    def apply(self, table: DepartedTable, user: int, move: Move) -> None:
        table.disarm(move.target)


class MetalDetector(EquipmentRule):
    card = Equipment.METAL_DETECTOR

    def uses(self, table: DepartedTable, user: int) -> Sequence[Move]:
        hidden = any(table.hands.face_down[seat] for seat in _armed_others(table, user))
        return self.plain if hidden else ()

    def apply(self, table: DepartedTable, user: int, move: Move) -> None:
        for seat in _armed_others(table, user):
            if face_down := table.hands.face_down[seat]:
                spot = table.chance.choice(f"metal detector {seat}", face_down)
                table.log.append(events.detected(user, spot))
                table.look(user, spot)


class PlantedEvidence(EquipmentRule):
    card = Equipment.PLANTED_EVIDENCE

    def uses(self, table: DepartedTable, user: int) -> Sequence[Move]:
        return self.on_seats(seat for seat in table.seats if not table.players[seat].dead)

    def apply(self, table: DepartedTable, user: int, move: Move) -> None:
        table.players[move.target].planted = True


class Polygraph(EquipmentRule):
    card = Equipment.POLYGRAPH

    def uses(self, table: DepartedTable, user: int) -> Sequence[Move]:
        return self.on_seats(table.others(user))

    def apply(self, table: DepartedTable, user: int, move: Move) -> None:
        table.look(user, *table.hands.face_down[move.target])
        table.look(move.target, *table.hands.face_down[user])


class ReportAudit(EquipmentRule):
    card = Equipment.REPORT_AUDIT
    when = (Phase.ACT,)

    def apply(self, table: DepartedTable, user: int, move: Move) -> None:
        for seat in (user, *table.play_order_after(user)[:-1]):
            if table.hands.face_down[seat] == table.hands.spots[seat]:
                table.must_reveal(seat)


class RestrainingOrder(EquipmentRule):
    card = Equipment.RESTRAINING_ORDER
    when = (Phase.SHOT_WINDOW,)

    def uses(self, table: DepartedTable, user: int) -> Sequence[Move]:
        return self.plain if len(table.others(table.active)) >= 2 else ()

    def apply(self, table: DepartedTable, user: int, move: Move) -> None:
        table.duties.append(Duty(table.active, Verb.AIM))


class SmokeGrenade(EquipmentRule):
    card = Equipment.SMOKE_GRENADE

    def apply(self, table: DepartedTable, user: int, move: Move) -> None:
        table.reversing = True


class SurveillanceCamera(EquipmentRule):
    card = Equipment.SURVEILLANCE_CAMERA
    when = (Phase.LOOK_WINDOW,)

    def apply(self, table: DepartedTable, user: int, move: Move) -> None:
        assert table.investigated
        table.turn_up(table.investigated)


class Taser(EquipmentRule):
    card = Equipment.TASER
    when = (Phase.ACT,)

    def uses(self, table: DepartedTable, user: int) -> Sequence[Move]:
        return () if table.players[user].armed else self.on_seats(_armed_others(table, user))

    def apply(self, table: DepartedTable, user: int, move: Move) -> None:
        table.disarm(move.target)
        table.arm(user)
        table.phase = Phase.AIM  # Using the Taser is the turn's action.


class TruthSerum(EquipmentRule):
    card = Equipment.TRUTH_SERUM

    def uses(self, table: DepartedTable, user: int) -> Sequence[Move]:
        return self.on_seats(seat for seat in table.others(user) if table.hands.face_down[seat])

    def apply(self, table: DepartedTable, user: int, move: Move) -> None:
        table.must_reveal(move.target)


class Wiretap(EquipmentRule):
    card = Equipment.WIRETAP

    def uses(self, table: DepartedTable, user: int) -> Sequence[Move]:
        return _on_pairs(self.card, *[table.hands.face_down[seat] for seat in table.others(user)])

    def apply(self, table: DepartedTable, user: int, move: Move) -> None:
        table.look(user, *move.spots)


RULES = {rule.card: rule() for rule in EquipmentRule.__subclasses__()}
USABLE_IN: dict[Phase, dict[Equipment | None, EquipmentRule]] = {
    phase: {card: rule for card, rule in RULES.items() if phase in rule.when} for phase in Phase
}


def uses(table: DepartedTable, seat: int) -> Sequence[Move]:
    """Each way in which the seat can use its equipment now."""
    rule = USABLE_IN[table.phase].get(table.players[seat].equipment)
    return rule.uses(table, seat) if rule else ()


def use(table: DepartedTable, seat: int, move: Move) -> None:
    card = table.take_equipment(seat)
    if card is not Equipment.PLANTED_EVIDENCE:
        table.deck.append(card)
    RULES[card].apply(table, seat, move)
