"""Puts a turn and a game's rules into words, for a language model or a person."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from google.protobuf import text_format

from engine.catalog import parse_board
from engine.game import format_option
from engine.rules_text import read_rules

if TYPE_CHECKING:
    from bots.sdk.turn import Seat, Turn


def describe_rules(seat: "Seat") -> str:
    board = parse_board(seat.board)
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


def _lines(turn: "Turn", events: int | None) -> Iterator[str]:
    seat, sent, game = turn.seat, turn._decision, parse_board(turn.seat.board).game
    # The bytes are decoded again, because the SDK may have made its own classes from the schema.
    narrator, decode, setup = game.narrator, game.decode, game.decode("Setup", seat._start.setup)
    yield f"You are seat {seat.number} ({seat.role}) in {game.title}."
    history = turn._history()
    if recent := sent.events if events is None else history[max(len(history) - events, 0) :]:
        yield "\nRecent events:"
        yield from (f"- {narrator.event(setup, decode('Event', data))}" for data in recent)
    yield "\nThe position:"
    yield narrator.view(setup, decode("View", sent.view)).rstrip()
    yield "\nYour options:"
    options = [decode("Action", data) for data in sent.options]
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
