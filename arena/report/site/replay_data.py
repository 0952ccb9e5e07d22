"""Records a replay for the viewer: each step as each seat saw it, and with nothing hidden.

Setups and Views stay in protobuf's encoding, which the viewer decodes with a schema.
Turning them into JSON here would cost several times as much as playing the match.
"""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from google.protobuf.descriptor import Descriptor, FieldDescriptor

from engine.fields import is_repeated
from engine.game import Game
from engine.game_faults import RULES_ERRORS, GameFault
from engine.hangs import calls_rules, watch_for_hangs
from engine.program.game import ProgramGame
from engine.replay import Replay
from engine.roles import fixed_roles
from engine.state import State
from engine.transcript import describe_ending, story

_TYPES = {
    number: name.removeprefix("TYPE_").lower()
    for name, number in vars(FieldDescriptor).items()
    if name.startswith("TYPE_")
}

_Step = tuple[int, list[bytes]]
"""The length of the log so far, and the View from each viewpoint."""


class Recording(NamedTuple):
    data: dict[str, object]
    """What viewer.js plays."""
    decision_steps: list[list[int]]
    """For each seat, the step that shows each of its decisions."""


def record(replay: Replay) -> Recording:
    """Viewpoints that saw the same share one perspective. A game with no secrets has only one."""
    game = replay.board.game
    viewpoints = [None, *range(replay.board.seats)]
    steps: list[_Step] = []
    decision_steps: list[list[int]] = [[] for _ in range(replay.board.seats)]
    notes: list[tuple[int, int, str]] = []

    def watch(state: State[Any]) -> None:
        step = len(state.log), _views(state, viewpoints, replay)
        is_decision = any(own[-1:] == [len(steps)] for own in decision_steps)
        if not steps or step != steps[-1] or is_decision:
            steps.append(step)

    match = replay.play(
        watch,
        on_decision=lambda seat: decision_steps[seat].append(len(steps)),
        on_note=lambda note: notes.append((len(steps), note.seat, note.text)),
    )
    state = match.state
    numbers: dict[object, int] = {}
    perspectives: list[dict[str, object]] = []
    chosen = []
    for column, seat in enumerate(viewpoints):
        setup = state.setup(seat or 0).SerializeToString()
        views = tuple(step_views[column] for _, step_views in steps)
        lines = story(state, seat)
        seen = tuple(lines)
        if (setup, views, seen) not in numbers:
            numbers[setup, views, seen] = len(perspectives)
            # A program's picture draws what it shows. A seat has only the lines that it was sent.
            is_drawn = bool(game.picture) and (seat is None or not isinstance(game, ProgramGame))
            perspectives.append(_perspective(game, setup, views, _by_step(lines, steps), is_drawn))
        chosen.append(numbers[setup, views, seen])
    data = {
        "perspectives": perspectives,
        "open": chosen[0],
        "seats": chosen[1:],
        "ending": " ".join(describe_ending(match)),
        "notes": notes,
        "hasSecretRoles": game.hides_something and fixed_roles(replay.board) is None,
        "schema": _schema(game),
    }
    return Recording(data, decision_steps)


@calls_rules
def _views(state: State[Any], viewpoints: Sequence[int | None], replay: Replay) -> list[bytes]:
    """If no bot read the views, this is the first time that they are built, so they may fail."""
    watch_for_hangs()
    try:
        return [state._watched_view(seat) for seat in viewpoints]
    except RULES_ERRORS as error:
        fault = GameFault.of(replay.board, replay.deal, None, error)
        problem = f"A view of {fault.board} failed. {fault.summary}\n{fault.traceback}"
        raise RuntimeError(problem) from None


def _by_step(lines: Mapping[int, str], steps: Sequence[_Step]) -> list[list[str]]:
    ends = [end for end, _ in steps]
    return [
        [lines[index] for index in range(start, end) if index in lines]
        for start, end in zip([0, *ends], ends, strict=False)
    ]


def _perspective(
    game: Game, setup: bytes, views: Sequence[bytes], lines: list[list[str]], is_drawn: bool
) -> dict[str, object]:
    if is_drawn:
        texts = [b64encode(view).decode() for view in views]
        return {"setup": b64encode(setup).decode(), "views": texts, "lines": lines}
    decoded = game.decode("Setup", setup)
    texts = [game.narrator.view(decoded, game.decode("View", view)) for view in views]
    return {"views": texts, "lines": lines}


@cache
def _schema(game: Game) -> dict[str, object]:
    messages: dict[str, dict[int, dict[str, object]]] = {}
    enums: dict[str, dict[int, str]] = {}

    def add(message: Descriptor) -> str:
        if message.full_name not in messages:
            fields = messages[message.full_name] = {}
            fields.update((field.number, describe(field)) for field in message.fields)
        return message.full_name

    def describe(field: FieldDescriptor) -> dict[str, object]:
        of = add(field.message_type) if field.message_type else None
        if enum := field.enum_type:
            of = enum.full_name
            enums[of] = {value.number: value.name for value in enum.values}
        shape = {"repeated": is_repeated(field), "optional": field.has_presence}
        return {"name": field.name, "type": _TYPES[field.type], "of": of, **shape}

    setup, view = (add(getattr(game.types, kind).DESCRIPTOR) for kind in ("Setup", "View"))
    return {"setup": setup, "view": view, "messages": messages, "enums": enums}
