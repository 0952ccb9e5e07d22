"""Describes the events, options and views of `corner` in words."""

from copsarena.v1.corner_pb2 import Corner
from engine.game import Narrator
from engine.games.corner.pieces import Space
from engine.words import counted

_PURPOSES = {
    Corner.PURPOSE_OPENING: " in the opening",
    Corner.PURPOSE_MOVE: "",
    Corner.PURPOSE_SWAT: " for SWAT",
    Corner.PURPOSE_BOMB_SQUAD: " for the Bomb Squad",
}
_ENDINGS = {
    Corner.ENDING_CHIEF: "There is a new Chief of Police, and the match is over.",
    Corner.ENDING_TURN_LIMIT: "The turns have run out: a draw.",
}
_TRACK_COLUMNS = 4
_LEGEND = "In [brackets]: the seats whose pieces are on that space."


def _words(enum_name: str) -> str:
    """Turns SPACE_GOLD_BADGE into "Gold Badge"."""
    return " ".join(enum_name.split("_")[1:]).title().replace("Swat", "SWAT")


def _space(space: Space) -> str:
    return _words(Corner.Space.Name(space))


def _place(setup: Corner.Setup, position: int) -> str:
    position %= len(setup.track)
    return f"{_space(setup.track[position])} ({position})"


class CornerNarrator(Narrator):
    def event(self, setup: Corner.Setup, event: Corner.Event) -> str:
        match event.WhichOneof("kind"):
            case "threw":
                (first, second), purpose = event.threw.dice, _PURPOSES[event.threw.purpose]
                return f"Seat {event.threw.seat} throws {first} and {second}{purpose}."
            case "began":
                return f"Seat {event.began} begins a turn."
            case "declined":
                return f"Seat {event.declined} declines to buy a promotion."
            case "moved":
                move = event.moved
                goes = f"moves {move.distance}" if move.distance else "goes straight"
                return f"Seat {move.seat} {goes} to {_place(setup, move.position)}."
            case "drew":
                card = _words(Corner.Card.Name(event.drew.card))
                return f"Seat {event.drew.seat} draws the {card} card."
            case "spun":
                sector = _words(Corner.Sector.Name(event.spun.sector))
                return f"Seat {event.spun.seat} spins {sector}."
            case "coins":
                coins = event.coins
                change = f"{'takes' if coins.by > 0 else 'pays'} {counted(abs(coins.by), 'coin')}"
                return f"Seat {coins.seat} {change} and has {coins.now}."
            case "rank":
                change = "promoted" if event.rank.by > 0 else "demoted"
                return f"Seat {event.rank.seat} is {change} to {setup.rank_names[event.rank.now]}."
            case "took_duty":
                return f"Seat {event.took_duty.seat} takes the {_space(event.took_duty.duty)} card."
            case "returned_duties":
                return f"Seat {event.returned_duties} returns all four duty cards."
            case "defused":
                return f"Seat {event.defused} defuses the bomb, and all pieces go to Start."
            case _:
                return _ENDINGS[event.ended]

    def action(self, setup: Corner.Setup, action: Corner.Action) -> str:
        if action.distance:
            return f"move {counted(action.distance, 'space')}"
        if action.promote:
            return f"pay {setup.promotion_price} coins for a promotion"
        return "keep the coins"

    def view(self, setup: Corner.Setup, view: Corner.View) -> str:
        title = f"Turn {view.turns}" if view.turns else "Opening"
        parts = [[title], _track(setup, view), _officers(setup, view), _situation(setup, view)]
        return "\n\n".join("\n".join(map(str.rstrip, lines)) for lines in parts if lines)


def _track(setup: Corner.Setup, view: Corner.View) -> list[str]:
    """A column for each side of the loop, with the seats in brackets after their spaces."""
    cells = []
    for position, space in enumerate(setup.track):
        here = ",".join(str(seat) for seat, o in enumerate(view.officers) if o.position == position)
        cells.append(f"{position:>2} {_space(space)}{f' [{here}]' if here else ''}")
    rows = len(cells) // _TRACK_COLUMNS
    widths = [max(map(len, cells[top : top + rows])) for top in range(0, len(cells), rows)]
    return [*("  ".join(map(str.ljust, cells[row::rows], widths)) for row in range(rows)), _LEGEND]


def _officers(setup: Corner.Setup, view: Corner.View) -> list[str]:
    points = "points  " if setup.top_cop else ""
    lines = [f"  seat  {'rank':<19}coins  Dispatch  Car Stop  {points}duties"]
    for seat, officer in enumerate(view.officers):
        arrow = ">" if seat == view.seat and not view.ending else " "
        points = f"{officer.points:<8}" if setup.top_cop else ""
        rank = f"{setup.rank_names[officer.rank]} ({officer.rank})"
        lines.append(
            f"{arrow} {seat:<6}{rank:<19}"
            f"{officer.coins:<7}{officer.dispatch_cards:<10}{officer.car_stop_cards:<10}"
            f"{points}{', '.join(map(_space, officer.duties))}"
        )
    return lines


def _situation(setup: Corner.Setup, view: Corner.View) -> list[str]:
    if view.ending:
        return [_ENDINGS[view.ending]]
    lines = []
    if view.phase == Corner.PHASE_OFFER:
        lines.append(f"Seat {view.seat} may buy a promotion.")
    elif view.phase == Corner.PHASE_PICK:
        (first, second), position = view.last_throw.dice, view.officers[view.seat].position
        distances = sorted({first, second, first + second})
        ways = ", ".join(f"{steps} to {_place(setup, position + steps)}" for steps in distances)
        lines.append(f"Seat {view.seat} threw {first} and {second}, and may move {ways}.")
    if view.doubles:
        lines.append(f"Doubles in a row: {view.doubles}.")
    if view.pursuit:
        lines.append("In pursuit: each seat that this move passes over loses a rank.")
    return lines
