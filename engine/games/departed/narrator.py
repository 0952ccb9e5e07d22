"""Describes the events, options and views of The Departed in words."""

from collections.abc import Iterable, Iterator

from copsarena.v1.departed_pb2 import Departed
from engine.game import Narrator
from engine.games.departed.pieces import HAND_SIZE, Equipment, Identity, Phase, Side, Verb

_EFFECTS = {
    Equipment.BLACKMAIL: "swap {spots}",
    Equipment.COFFEE: "have the next turn",
    Equipment.DEFIBRILLATOR: "revive {owner} with only its card {position}",
    Equipment.EVIDENCE_BAG: "take the equipment of {seat}",
    Equipment.FLASHBANG: "hide and shuffle one's own cards",
    Equipment.K9_UNIT: "disarm {seat}",
    Equipment.METAL_DETECTOR: "look at a card of each other armed seat",
    Equipment.PLANTED_EVIDENCE: "reverse Honest and Crooked for {seat}",
    Equipment.POLYGRAPH: "trade looks at all cards with {seat}",
    Equipment.REPORT_AUDIT: "make each seat with no face-up card reveal one",
    Equipment.RESTRAINING_ORDER: "make the shooter aim elsewhere",
    Equipment.SMOKE_GRENADE: "reverse the direction of play",
    Equipment.SURVEILLANCE_CAMERA: "turn the investigated card face up",
    Equipment.TASER: "take the gun of {seat}",
    Equipment.TRUTH_SERUM: "make {seat} reveal a card",
    Equipment.WIRETAP: "look at {spots}",
}
_MOVES = {
    Verb.PASS: ("pass", "passes", ""),
    Verb.INVESTIGATE: ("investigate", "investigates", " {spots}"),
    Verb.EQUIP: ("draw", "draws", " equipment"),
    Verb.ARM: ("take", "takes", " a gun"),
    Verb.SHOOT: ("shoot", "shoots", " at {seat}"),
    Verb.AIM: ("aim", "aims", " at {seat}"),
    Verb.REVEAL: ("reveal", "reveals", " card {position}"),
    Verb.KEEP: ("keep", "keeps", " {card}"),
    Verb.USE: ("use", "uses", " {card} to {effect}"),
}
_DUTIES = {
    Verb.KEEP: "choose which equipment to keep",
    Verb.REVEAL: "reveal a card",
    Verb.AIM: "aim at a different seat",
}
_PHASES = {
    Phase.ACT: "is to act",
    Phase.LOOK_WINDOW: "has investigated {spot} (look window)",
    Phase.SHOT_WINDOW: "is shooting (shot window)",
    Phase.AIM: "has acted",
    Phase.END_WINDOW: "is ending its turn (end window)",
}


def _identity(identity: int) -> str:
    return Identity(identity).name.title()


def _equipment(card: int) -> str:
    return Equipment(card).name.replace("_", " ").title().replace("K9", "K-9")


def _spots(spots: Iterable[Departed.Spot]) -> str:
    return " and ".join(f"seat {spot.seat}'s card {spot.position}" for spot in spots)


def _object(move: Departed.Action) -> str:
    """The words that follow the verb in the description of a move."""
    words = {"seat": f"seat {move.seat}", "spots": _spots(move.spots)}
    if move.spots:
        words["owner"] = f"seat {move.spots[0].seat}"
        words["position"] = str(move.spots[0].position)
    if move.equipment:
        words["card"] = _equipment(move.equipment)
    if Verb(move.verb) is Verb.USE:
        words["effect"] = _EFFECTS[Equipment(move.equipment)].format_map(words)
    return _MOVES[Verb(move.verb)][2].format_map(words)


def _ending(ending: Departed.Ending) -> str:
    return {
        Departed.SIDE_POLICE: "The Mastermind is dead: the police win.",
        Departed.SIDE_GANG: "The Detective is dead: the gang wins.",
        Departed.SIDE_SOLO: f"Seat {ending.seat} holds both leaders and wins alone.",
        Departed.SIDE_UNSPECIFIED: "The turns have run out: it is a draw.",
    }[ending.winner]


def _card(card: Departed.Card) -> str:
    name = _identity(card.identity) if card.identity else "?"
    return name.upper() if card.face_up else f"[{name}]"


def _notes(player: Departed.Player) -> Iterator[str]:
    if player.dead:
        yield "dead"
    if player.wounded:
        yield f"wounded {_identity(player.wounded)}"
    if player.armed:
        yield f"aims at seat {player.aim}" if player.HasField("aim") else "armed"
    if player.equipped:
        yield f"holds {_equipment(player.equipment) if player.equipment else 'equipment'}"
    if player.planted:
        yield "under Planted Evidence"
    if player.shuffled:
        yield f"shuffled in: {' + '.join(map(_identity, player.shuffled))}"


def _row(label: str, cards: Iterable[str], side: str, notes: str) -> str:
    return f"{label:<15}{''.join(f'{card:<14}' for card in cards)}{side:<8}{notes}".rstrip()


def _headline(view: Departed.View) -> Iterator[str]:
    if view.HasField("ending"):
        yield f"Turn {view.turn}. {_ending(view.ending)}"
        return
    doing = _PHASES[Phase(view.phase)].format(spot=_spots([view.investigated]))
    yield f"Turn {view.turn}: seat {view.active} {doing}."
    direction = "anticlockwise" if view.anticlockwise else "clockwise"
    until = " until this turn ends" * view.reversing
    yield f"Play goes {direction}{until}. Guns in the middle: {view.guns}."
    if view.HasField("next"):
        yield f"Seat {view.next} has the next turn."
    if view.drawn:
        yield f"Seat {view.active} has drawn {_equipment(view.drawn)}."
    for duty in view.duties:
        yield f"Seat {duty.seat} must {_DUTIES[Verb(duty.verb)]}."


class DepartedNarrator(Narrator):
    def event(self, setup: Departed.Setup, event: Departed.Event) -> str:
        who = f"Seat {event.seat}"
        match event.WhichOneof("what"):
            case "began_turn":
                return f"{who} begins turn {event.began_turn}."
            case "moved":
                return f"{who} {_MOVES[Verb(event.moved.verb)][1]}{_object(event.moved)}."
            case "saw":
                spot = event.saw.spot
                card = f"its card {spot.position}" if spot.seat == event.seat else _spots([spot])
                return f"{who} sees {card}: {_identity(event.saw.identity)}."
            case "revealed":
                position, identity = event.revealed.spot.position, event.revealed.identity
                return f"{who}'s card {position} turns face up: {_identity(identity)}."
            case "detected":
                return f"{who}'s Metal Detector picks {_spots([event.detected])}."
            case "received":
                return f"{who} gets {_equipment(event.received)}."
            case "discarded":
                return f"{who} puts one of its two equipment cards under the deck."
            case "hit":
                fate = "dies" if event.hit == Departed.INJURY_DEATH else "is wounded"
                return f"{who} is hit and {fate}."
            case "holds_wounded":
                return f"{who} holds the wounded {_identity(event.holds_wounded)}."
        return _ending(event.ended)

    def action(self, setup: Departed.Setup, action: Departed.Action) -> str:
        return _MOVES[Verb(action.verb)][0] + _object(action)

    def view(self, setup: Departed.Setup, view: Departed.View) -> str:
        positions = range(HAND_SIZE)
        lines = [*_headline(view), _row("", [f"card {at}" for at in positions], "side", "")]
        for seat, player in enumerate(view.players):
            you = " (you)" * (view.HasField("seat") and seat == view.seat)
            label = f"{'>' if seat == view.active else ' '} seat {seat}{you}"
            cards = {card.position: _card(card) for card in player.cards}
            side = Side(player.side).word if player.side else "?"
            notes = ", ".join(_notes(player))
            lines.append(_row(label, [cards.get(at, "-") for at in positions], side, notes))
        lines.append("Cards in [brackets] are face down.")
        return "\n".join(lines)
