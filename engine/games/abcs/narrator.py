"""Describes the events, options and views of A.B.C.'s of Cops and Robbers in words."""

from collections import Counter
from collections.abc import Iterable, Sequence

from copsarena.v1.abcs_pb2 import Abcs
from engine import Narrator
from engine.games.abcs.cards import CARDS, Card
from engine.games.abcs.pieces import DEN, LOOT_SPACES, STATION, Row
from engine.words import counted

_ENCOUNTERS = {
    Abcs.PHASE_PLAN: "Raid",
    Abcs.PHASE_STING: "Sting",
    Abcs.PHASE_THEFT: "Theft",
    Abcs.PHASE_CAR_CHASE: "Car chase",
    Abcs.PHASE_BUST: "Bust",
}
_FATES = {
    Abcs.FATE_JAILED: "off to jail",
    Abcs.FATE_EMPTY_HANDED: "away empty-handed",
    Abcs.FATE_TOOK_LOOT: "away with the loot",
}
_BREAKS = ("a breaker is jailed", "nothing happens", "a prisoner is freed")


class AbcsNarrator(Narrator):
    def event(self, setup: Abcs.Setup, event: Abcs.Event) -> str:
        match event.WhichOneof("kind"):
            case "target":
                return f"The cops secretly pick the Den of {_gang(setup, event.target)}."
            case "plans":
                return _plans(setup, event.plans)
            case "recovery":
                gang, piece = _gang(setup, event.recovery.gang), event.recovery.piece
                haul = f"recover the {_row(piece)} loot" if piece else "find it empty"
                return f"The cops raid the unguarded Den of {gang}, and {haul}."
            case "sting":
                return f"The cops move {_sting(event.sting)} for a sting."
            case "no_sting":
                return "The cops make no sting."
            case "jail_break":
                gang, die = _gang(setup, event.jail_break.gang), event.jail_break.die
                return f"Jail break: {gang} throws {die}, and {_BREAKS[(die - 1) // 2]}."
            case "encounter":
                return _encounter(setup, event.encounter)
        return _draw(setup, event.draw)

    def action(self, setup: Abcs.Setup, action: Abcs.Action) -> str:
        match action.WhichOneof("kind"):
            case "target":
                return f"the Den of {_gang(setup, action.target)}"
            case "place":
                return _row(action.place)
            case "sting":
                return f"sting {_sting(action.sting)}"
        return "no sting"

    def ending(self, setup: Abcs.Setup, view: Abcs.View) -> str:
        if not any(gang.free for gang in view.gangs):
            return "Every robber is in jail: the cops win."
        why = "The last turn is over" if view.loot else "No loot is left on the board"
        if setup.gangs == 1:
            return f"{why}, and the cops have not jailed every robber: the gang wins."
        loot = [len(gang.den) for gang in view.gangs]
        if len(set(loot)) == 1:
            return f"{why}, and the gangs have equal loot: they share first place."
        return f"{why}, and gang {loot.index(max(loot)) + 1} has the most loot: it wins."

    def side_name(self, side: str) -> str:
        return side.replace("robbers-", "gang ")

    def view(self, setup: Abcs.Setup, view: Abcs.View) -> str:
        phase = _words(Abcs.Phase.Name(view.phase))
        lines = [f"Turn {view.turn} of {setup.turns}: {phase}.", "", *_table(setup, view), ""]
        absent = [f", 1 back on turn {turn}" for turn in view.cops.back_on]
        absent += [f", {view.cops.jailed} in jail"] * bool(view.cops.jailed)
        lines.append(f"Cops: {view.cops.available} on duty{''.join(absent)}.")
        for seat, gang in enumerate(view.gangs, 1):
            name, loot = _gang(setup, seat).capitalize(), counted(len(gang.den), "piece")
            lines.append(f"{name}: {gang.free} free, {gang.jailed} in jail, {loot} of loot.")
        if view.target and setup.gangs > 1:
            lines.append(f"The cops' target is the Den of {_gang(setup, view.target)}.")
        if view.drawn:
            lines.append(f"Cards so far: {_cards(view.drawn)}.")
        if view.deck and len(view.drawn) < setup.turns:
            lines.append(f"Next card: {_cards(view.deck[:1])}.")
        return "\n".join(lines)


def _words(name: str) -> str:
    return name.partition("_")[2].replace("_", " ").lower()


def _row(row: Row) -> str:
    return _words(Abcs.Row.Name(row)).title()


def _the(row: Row) -> str:
    name = _row(row)
    return name if row in (Abcs.ROW_HOUSE_A, Abcs.ROW_HOUSE_B) else f"the {name}"


def _cards(cards: Iterable[Card]) -> str:
    return ", ".join(_words(Abcs.Card.Name(card)) for card in cards)


def _gang(setup: Abcs.Setup, seat: int) -> str:
    return "the gang" if setup.gangs == 1 else f"gang {seat}"


def _sting(sting: Abcs.Sting) -> str:
    return f"from {_the(sting.start)} to {_the(sting.end)}"


def _plans(setup: Abcs.Setup, shown: Abcs.Plans) -> str:
    sentences = [f"Turn {shown.turn}."]
    for seat, plan in enumerate(shown.plans):
        name = _gang(setup, seat).capitalize() if seat else "The cops"
        if not seat and setup.gangs > 1:
            name += f", after {_gang(setup, shown.target)}"
        rows = ", ".join(f"{_row(row)} {count}" for row, count in Counter(plan.rows).items())
        sentences.append(f"{name}: {rows or 'no one'}.")
    return " ".join(sentences)


def _encounter(setup: Abcs.Setup, encounter: Abcs.Encounter) -> str:
    who = counted(encounter.robbers, "robber")
    if setup.gangs > 1:
        who += " of " + " and ".join(_gang(setup, seat) for seat in encounter.gangs)
    if encounter.cops:
        who += f" against {counted(encounter.cops, 'cop')}"
    if encounter.die:
        who += f", a roll of {encounter.die}"
    kind, fate = _ENCOUNTERS[encounter.phase], _FATES[encounter.fate]
    return f"{kind} at {_the(encounter.row)}: {who}, {fate}."


def _draw(setup: Abcs.Setup, draw: Abcs.Draw) -> str:
    effect = CARDS[draw.card]
    parts = [f"a prisoner of {_gang(setup, seat)} is freed" for seat in draw.freed]
    parts += [f"a robber of {_gang(setup, seat)} is jailed" for seat in draw.jailed]
    parts += [
        f"{_gang(setup, lost.gang)} loses the {_row(lost.piece)} loot" for lost in draw.recoveries
    ]
    if effect.cop_misses:
        parts.append(f"a cop misses {counted(effect.cop_misses, 'turn')}")
    if effect.jails_cop:
        parts.append("a cop is jailed for good")
    if effect.hires:
        parts.append(f"{effect.hires} more cops join")
    return f'Chance card "{_cards([draw.card])}": {", and ".join(parts) or "nothing happens"}.'


def _table(setup: Abcs.Setup, view: Abcs.View) -> list[str]:
    gangs = ["Gang"] if setup.gangs == 1 else [f"Gang {n + 1}" for n in range(setup.gangs)]
    plans = [list(view.cops.plan.rows), *(list(gang.plan.rows) for gang in view.gangs)]
    lines = [_line("", "Loot", ["Cops", *gangs] if any(plans) else [])]
    for row in (*LOOT_SPACES, DEN, STATION):
        name = _row(row) + " (vehicle)" * (row in setup.vehicles)
        figures = [("R" if seat else "C") * plan.count(row) for seat, plan in enumerate(plans)]
        lines.append(_line(name, _whereabouts(view, row), figures))
    return lines


def _line(name: str, loot: str, figures: Sequence[str]) -> str:
    return f"{name:<21}{loot:<14}{''.join(f'{cell:<8}' for cell in figures)}".rstrip()


def _whereabouts(view: Abcs.View, piece: Row) -> str:
    holders = [str(seat) for seat, gang in enumerate(view.gangs, 1) if piece in gang.den]
    if not holders:
        return "$" * (piece in view.loot)
    return "in the Den" if len(view.gangs) == 1 else f"in Den {'+'.join(holders)}"
