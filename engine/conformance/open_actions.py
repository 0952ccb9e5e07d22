"""Tries the rules of an open question with Actions that it does not list."""

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from google.protobuf.descriptor import FieldDescriptor

from engine.chance import Chance
from engine.conformance.violation import Rule, Violation, blame, require
from engine.fields import is_map, is_repeated
from engine.match import IllegalAnswer, accept_action
from engine.state import IllegalAction, Question, State

_STREAM = "mutations"
_MAX_DEPTH = 6
_EDGE_INTEGERS = (-1, -(2**31), -(2**63), 1000, 2**31 - 1, 2**32 - 1, 2**63 - 1, 2**64 - 1)
_VALUES: dict[int, tuple[object, ...]] = {
    FieldDescriptor.CPPTYPE_BOOL: (False, True),
    FieldDescriptor.CPPTYPE_STRING: (b"", b"a", b"1", "\u00e9\0\n".encode(), b"x" * 500),
    FieldDescriptor.CPPTYPE_FLOAT: (0.0, 0.5, 1.0, -1.0, 1e30, math.inf, math.nan),
    FieldDescriptor.CPPTYPE_DOUBLE: (0.0, 0.5, 1.0, -1.0, 1e300, math.inf, math.nan),
}


class Ruling(NamedTuple):
    """What the rules made of an Action."""

    move: Any
    refusal: str | None


def judge(state: State[Any], question: Question[Any], data: bytes) -> Ruling:
    """Gives the Action to the rules as the referee does. They may raise only IllegalAction."""
    try:
        return Ruling(accept_action(state, question, data)[1], None)
    except IllegalAnswer as refusal:
        cause = refusal.__cause__
        if cause is None or (isinstance(cause, IllegalAction) and str(cause)):
            return Ruling(None, str(refusal))
        raise Violation(
            Rule.JUDGES,
            f"accept() raised {cause!r} for {show_action(state, data)}. To refuse an Action, raise "
            "engine.IllegalAction with the reason.",
        ) from cause


def encode(state: State[Any], move: Any) -> bytes:
    with blame(Rule.MESSAGES, "action()"):
        return state.action(move).SerializeToString()


def show_action(state: State[Any], data: bytes) -> str:
    return f"{{{' '.join(str(state.board.game.decode('Action', data)).split())[:300]}}}"


def check_round_trip(state: State[Any], question: Question[Any], move: Any) -> None:
    """A bot may send any legal move as an Action, even a listed one."""
    data = encode(state, move)
    verdict = judge(state, question, data)
    require(
        verdict.refusal is None and verdict.move == move,
        Rule.JUDGES,
        f"accept(action(move)) must equal the move {move!r}. "
        + (f"But a seat {verdict.refusal}." if verdict.refusal else f"It gave {verdict.move!r}."),
    )


def mutated_options(
    state: State[Any], question: Question[Any], chance: Chance, count: int
) -> Iterator[bytes]:
    """Listed options with one to three fields changed at random."""
    for _ in range(count):
        option = encode(state, chance.choice(_STREAM, question.options))
        action = state.board.game.decode("Action", option)
        for _ in range(1 + chance.below(_STREAM, 3)):
            with suppress(ValueError):  # The field can't hold the value that was drawn.
                _mutate(action, chance, _MAX_DEPTH)
        yield action.SerializePartialToString(deterministic=True)


def accepted_moves(
    state: State[Any], question: Question[Any], chance: Chance, tries: int
) -> Iterator[Any]:
    """The moves of those mutated options that the rules accept."""
    for data in mutated_options(state, question, chance, tries):
        move, refusal = judge(state, question, data)
        if refusal is None:
            check_round_trip(state, question, move)
            yield move


def _mutate(message: Any, chance: Chance, depth: int) -> None:
    if not (depth and message.DESCRIPTOR.fields):
        return
    field = chance.choice(_STREAM, message.DESCRIPTOR.fields)
    value = getattr(message, field.name)
    if is_map(field):
        keys, values = field.message_type.fields
        key = _scalar(keys, chance)
        if values.message_type:
            _mutate(value[key], chance, depth - 1)
        else:
            value[key] = _scalar(values, chance)
    elif is_repeated(field):
        _mutate_list(value, field, chance, depth)
    elif field.message_type:
        value.SetInParent()
        _mutate(value, chance, depth - 1)
    else:
        setattr(message, field.name, _scalar(field, chance))


def _mutate_list(items: Any, field: Any, chance: Chance, depth: int) -> None:
    change = chance.choice(_STREAM, ("add", "remove", "repeat", "edit")) if items else "add"
    index = chance.below(_STREAM, len(items) or 1)
    if change == "remove":
        del items[index]
    elif change == "repeat":
        items.append(items[index])
    elif field.message_type:
        _mutate(items.add() if change == "add" else items[index], chance, depth - 1)
    elif change == "add":
        items.append(_scalar(field, chance))
    else:
        items[index] = _scalar(field, chance)


def _scalar(field: Any, chance: Chance) -> Any:
    if field.cpp_type in _VALUES:
        return chance.choice(_STREAM, _VALUES[field.cpp_type])
    if chance.below(_STREAM, 4) == 0:
        return chance.choice(_STREAM, _EDGE_INTEGERS)
    if field.enum_type:
        return chance.choice(_STREAM, field.enum_type.values).number
    return chance.below(_STREAM, chance.choice(_STREAM, (4, 16, 128)))
