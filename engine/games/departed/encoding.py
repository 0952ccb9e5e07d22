"""The action ids and observations of The Departed."""

from itertools import combinations

from copsarena.v1.departed_pb2 import Departed
from engine.encoding import Encoding, Parts, Shapes
from engine.games.departed import events
from engine.games.departed.pieces import (
    HAND_SIZE,
    Equipment,
    Identity,
    Move,
    Phase,
    Side,
    Spot,
    Verb,
    equipment_for,
)
from engine.state import Seen

_USED_ON_A_SEAT = (
    Equipment.EVIDENCE_BAG,
    Equipment.K9_UNIT,
    Equipment.PLANTED_EVIDENCE,
    Equipment.POLYGRAPH,
    Equipment.TASER,
    Equipment.TRUTH_SERUM,
)
_USED_ON_TWO_SPOTS = (Equipment.BLACKMAIL, Equipment.WIRETAP)
_DUTIES = (Verb.AIM, Verb.REVEAL, Verb.KEEP)


class DepartedEncoding(Encoding):
    def actions(self) -> list[Departed.Action]:
        seats, cards = range(self.board.seats), equipment_for(self.board.seats)
        spots = [Spot(seat, position) for seat in seats for position in range(HAND_SIZE)]
        pairs = [(one, other) for one, other in combinations(spots, 2) if one.seat != other.seat]
        moves = [Move(verb) for verb in (Verb.PASS, Verb.EQUIP, Verb.ARM)]
        moves += [Move(verb, seat=seat) for verb in (Verb.SHOOT, Verb.AIM) for seat in seats]
        for verb in (Verb.INVESTIGATE, Verb.REVEAL):
            moves += [Move(verb, spots=(spot,)) for spot in spots]
        moves += [Move(Verb.KEEP, card) for card in cards]
        for card in cards:
            if card in _USED_ON_A_SEAT:
                moves += [Move(Verb.USE, card, seat) for seat in seats]
            elif card in _USED_ON_TWO_SPOTS:
                moves += [Move(Verb.USE, card, spots=pair) for pair in pairs]
            elif card is Equipment.DEFIBRILLATOR:
                moves += [Move(Verb.USE, card, spots=(spot,)) for spot in spots]
            else:
                moves.append(Move(Verb.USE, card))
        return list(map(events.action, moves))

    def shapes(self) -> Shapes:
        seats = self.board.seats
        return {
            "seat": seats,
            "active": seats,
            "next": seats,
            "phase": len(Phase),
            "duties": (seats, len(_DUTIES)),
            "cards": (seats, HAND_SIZE, 1 + len(Identity)),
            "face_up": (seats, HAND_SIZE),
            "seen_by": (seats, HAND_SIZE, seats),
            "investigated": (seats, HAND_SIZE),
            "shuffled": (seats, len(Identity)),
            "side": (seats, len(Side)),
            "wounded": (seats, len(Identity)),
            "status": (seats, 4),
            "aim": (seats, seats),
            "equipment": (seats, len(Equipment)),
            "drawn": len(Equipment),
            "direction": 2,
            "guns": 1,
            "turn": 1,
        }

    def observe(self, seen: Seen, parts: Parts) -> None:
        view: Departed.View = seen.view
        parts["seat"][seen.seat] = 1
        parts["active"][view.active] = 1
        if view.HasField("next"):
            parts["next"][view.next] = 1
        parts["phase"][view.phase - 1] = 1
        for duty in view.duties:
            parts["duties"][duty.seat, _DUTIES.index(Verb(duty.verb))] = 1
        if view.HasField("investigated"):
            parts["investigated"][view.investigated.seat, view.investigated.position] = 1
        for seat, player in enumerate(view.players):
            _observe_player(seat, player, parts)
        if view.drawn:
            parts["drawn"][view.drawn - 1] = 1
        parts["direction"][:] = view.anticlockwise, view.reversing
        parts["guns"][0] = view.guns / seen.setup.guns
        parts["turn"][0] = view.turn / seen.setup.max_turns


def _observe_player(seat: int, player: Departed.Player, parts: Parts) -> None:
    for card in player.cards:
        parts["cards"][seat, card.position, card.identity] = 1  # An unknown identity is 0.
        parts["face_up"][seat, card.position] = card.face_up
        for observer in card.seen_by:
            parts["seen_by"][seat, card.position, observer] = 1
    shuffled = player.shuffled[:]
    for identity in shuffled:
        parts["shuffled"][seat, identity - 1] = shuffled.count(identity) / HAND_SIZE
    for name in ("side", "wounded", "equipment"):
        if known := getattr(player, name):
            parts[name][seat, known - 1] = 1
    parts["status"][seat] = player.dead, player.armed, player.planted, player.equipped
    if player.HasField("aim"):
        parts["aim"][seat, player.aim] = 1
