"""Puts a turn and a game's rules into words, for a language model or a person."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from google.protobuf import text_format

import bots.engine_check  # noqa: F401
from copsarena.v1.program_pb2 import Program
from engine.catalog import parse_board
from engine.game import format_option
from engine.program.game import ProgramNarrator
from engine.rules_text import read_rules

if TYPE_CHECKING:
    from bots.sdk.turn import Seat, Turn


def describe_rules(seat: "Seat") -> str:
    if _is_program(seat):
        setup = Program.Setup.FromString(seat._start.setup)
        facts = [f"It has {seat.seats} seats, numbered from 0.", *setup.settings]
        return "\n\n".join([setup.rules.strip() or f"# {seat.game}", "## This match", *facts])
    board = parse_board(seat.board_today)
    game = board.game
    page = read_rules(game)
    # The page's other sections, such as those about messages, are for programmers.
    section = re.search(r"(?ms)^## Rules\s*$.*?(?=^## |\Z)", page)
    rules = (section[0] if section else page).strip()
    settings = [
        f"- `{option.name}` is {format_option(board.options[option.name])}. {option.help}"
        for option in game.options
    ]
    match = "\n".join([f"It has {board.seats} seats, numbered from 0.", *settings])
    parts = f"# {game.title}", game.summary, rules, "## This match", match
    return "\n\n".join(filter(None, parts))


def describe_turn(turn: "Turn", events: int | None) -> str:
    return "\n".join(_lines(turn, events))


def _is_program(seat: "Seat") -> bool:
    """Such a game is not installed where its bots run."""
    return seat._start.types == Program.DESCRIPTOR.full_name


def _lines(turn: "Turn", events: int | None) -> Iterator[str]:
    seat, sent = turn.seat, turn._decision
    game = None if _is_program(seat) else parse_board(seat.board_today).game
    narrator, types = (game.narrator, game.types) if game else (ProgramNarrator(), Program)

    def decode(kind: str, data: bytes) -> Any:
        """The SDK may have made its own classes from the schema, so this decodes them again."""
        return getattr(types, kind).FromString(data)

    setup = decode("Setup", seat._start.setup)
    yield f"You are seat {seat.number} ({seat.role}) in {game.title if game else seat.game}."
    history = turn._history()
    if recent := sent.events if events is None else history[max(len(history) - events, 0) :]:
        yield "\nRecent events:"
        yield from (f"- {narrator.event(setup, decode('Event', data))}" for data in recent)
    yield "\nThe position:"
    yield narrator.view(setup, decode("View", turn._encoded_view())).rstrip()
    yield "\nYour options:"
    options = [decode("Action", data) for data in turn._encoded_options()]
    for index, (option, limit) in enumerate(zip(options, turn.limits, strict=True)):
        often = f" (up to {limit} times)" * (limit > 1)
        yield f"{index}: {narrator.action(setup, option)}{often}"
    if turn.picks == 1:
        yield "\nChoose one option by its number."
    else:
        yield f"\nChoose {turn.picks} numbers. Repeat one only as often as its option allows."
    if turn.open:
        example = text_format.MessageToString(options[-1], as_one_line=True)
        yield f"Other actions may be legal too. The last option is written as: {{{example}}}"
