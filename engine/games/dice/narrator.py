"""Describes the events, options and views of `dice` in words."""

from copsarena.v1.dice_pb2 import Dice
from engine.game import Narrator
from engine.games.dice.rules import COPS, ROBBERS

_THROWS = {
    Dice.PURPOSE_OPENING: "{who} throws a {die} in the opening.",
    Dice.PURPOSE_TURN: "{who} throws a {die}.",
    Dice.PURPOSE_REROLL: "{who} spends a token and throws a {die} instead.",
    Dice.PURPOSE_EXTRA: "{who} throws once more: a {die}.",
}
_ENDINGS = {
    Dice.ENDING_ESCAPED: "Both robbers are at 0: the robbers win.",
    Dice.ENDING_CAUGHT: "The cops have caught up: the cops win.",
}
_EFFECTS = {
    4: ", and the next two seats miss their turn",
    5: ", and the next seat misses its turn",
    6: ", and earns an extra throw",
}
_POINTS_IN_A_MARK = 2


def _who(seat: int) -> str:
    return f"{'Robber' if seat in ROBBERS else 'Cop'} {seat}"


class DiceNarrator(Narrator):
    def event(self, setup: Dice.Setup, event: Dice.Event) -> str:
        match event.WhichOneof("kind"):
            case "threw":
                throw = event.threw
                return _THROWS[throw.purpose].format(who=_who(throw.seat), die=throw.die)
            case "kept":
                return f"{_who(event.kept)} keeps it."
            case "wasted":
                return f"{_who(event.wasted)} has repeated the previous throw, and scores nothing."
            case "deducted":
                return f"{_who(event.deducted.seat)} deducts {event.deducted.points}."
            case "missed":
                return f"{_who(event.missed)} misses a turn."
            case _:
                return _ENDINGS[event.ended]

    def action(self, setup: Dice.Setup, action: Dice.Action) -> str:
        return "spend a token and throw again" if action.reroll else "keep the throw"

    def view(self, setup: Dice.Setup, view: Dice.View) -> str:
        lines = [f"Turn {view.turns}" if view.turns else "Opening"]
        for seat, points in enumerate(view.points):
            arrow = ">" if seat == view.seat and not view.ending else " "
            bar = "#" * -(-points // _POINTS_IN_A_MARK)
            tokens = f"tokens {view.tokens[seat]:<3} " if setup.rerolls else ""
            lines.append(f"{arrow} {_who(seat):<9}{tokens}points {points:>2} {bar}".rstrip())
        verdict = _ENDINGS[view.ending] if view.ending else "The cops win if lower."
        lines.append(f"{_race(setup, view)} {verdict}")
        if not view.ending and view.phase == Dice.PHASE_DECIDE:
            lines.append(_choice(setup, view))
        elif not view.ending and view.previous:
            lines.append(f"The previous throw is a {view.previous}.")
        return "\n".join(lines)


def _race(setup: Dice.Setup, view: Dice.View) -> str:
    robbers, cops = ([view.points[seat] for seat in side] for side in (ROBBERS, COPS))
    if setup.catch_rule == Dice.CATCH_ANY:
        return f"Highest robber {max(robbers)}, lowest cop {min(cops)}."
    return f"Robbers {sum(robbers)}, cops {sum(cops)}."


def _choice(setup: Dice.Setup, view: Dice.View) -> str:
    die = view.last_throw.die
    worth = f"deducts {setup.worth[die - 1]}{_EFFECTS.get(die, '')}"
    effect = "does nothing" if die == view.previous else worth
    return f"{_who(view.seat)} threw a {die} after a {view.previous}. If kept, it {effect}."
