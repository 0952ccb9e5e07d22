"""Checks that each message has the game's own type, and that the narrator can describe it."""

from collections.abc import Hashable, Iterator
from typing import Any

from google.protobuf.message import Message

from engine.conformance.observation import action, view
from engine.conformance.trajectory import Told
from engine.conformance.violation import Rule, blame, require
from engine.fields import is_repeated
from engine.game import Game
from engine.limits import check_options
from engine.state import Question, State


class MessageChecker:
    """Checks the messages of one game. It remembers them, so that each is checked only once."""

    def __init__(self, game: Game) -> None:
        self._game = game
        self._actions: dict[Hashable, bytes] = {}
        self._words: dict[Hashable, str] = {}
        self._shapes: dict[bytes, frozenset[str]] = {}

    def events(self, state: State[Any], events: list[Told]) -> frozenset[str]:
        """Checks the events, and returns the fields and enum values that they use."""
        shape: frozenset[str] = frozenset()
        for data, audience in events:
            require(
                set(audience or ()) <= set(range(state.board.seats)),
                Rule.MESSAGES,
                f"An event is told to seats {audience}, and the board has {state.board.seats}.",
            )
            if data not in self._shapes:
                with blame(Rule.MESSAGES, "Reading what was told as the game's Event"):
                    event = self._game.decode("Event", data)
                event.DiscardUnknownFields()
                require(event.ByteSize() == len(data), Rule.MESSAGES, "tell() needs an Event.")
                self._narrate("event", state, min(audience or [0]), event)
                self._shapes[data] = frozenset(_shape(event))
            shape |= self._shapes[data]
        return shape

    def options(self, state: State[Any], question: Question[Any]) -> list[Hashable]:
        """Checks the question's options, and returns the moves that were never listed before."""
        new = [move for move in question.options if move not in self._actions]
        for move in new:
            data = self._actions[move] = action(self._game, move)
            message = self._game.decode("Action", data)
            self._words[move] = self._narrate("action", state, question.seat, message)
        with blame(Rule.FITS, "Listing the options"):
            check_options(question.seat, self.encoded(question))
        for rule, names, what in (
            (Rule.QUESTIONS, self._actions, "are the same Action"),
            (Rule.NARRATES, self._words, "have the same words"),
        ):
            first: dict[object, Hashable] = {}
            for move in question.options:
                if (twin := first.setdefault(names[move], move)) != move:
                    require(False, rule, f"The moves {twin!r} and {move!r} {what}.")
        return new

    def encoded(self, question: Question[Any]) -> list[bytes]:
        """The Action of each option. `options` must have checked the question."""
        return [self._actions[move] for move in question.options]

    def equal_moves(self, question: Question[Any]) -> None:
        """Checks that equal moves are the same Action, since a match encodes each only once."""
        for move in question.options:
            if action(self._game, move) != self._actions[move]:
                detail = f"The move {move!r} equals an earlier one, but is another Action."
                require(False, Rule.QUESTIONS, detail)

    def view(self, state: State[Any], seat: int | None) -> None:
        message = self._game.decode("View", view(state, seat))
        self._narrate("view", state, seat or 0, message)
        if state.outcome and seat is None:
            with blame(Rule.NARRATES, "The narrator's ending()"):
                self._game.narrator.ending(state.setup(0), message)

    def _narrate(self, kind: str, state: State[Any], seat: int, message: Message) -> str:
        with blame(Rule.NARRATES, f"The narrator's {kind}()"):
            words: str = getattr(self._game.narrator, kind)(state.setup(seat), message)
        if not isinstance(words, str) or not (words.strip() or not message.ByteSize()):
            text = " ".join(str(message).split())
            require(False, Rule.NARRATES, f"The narrator's {kind}() has no words for {{{text}}}.")
        return words


def _shape(message: Any, path: str = "") -> Iterator[str]:
    for field, value in message.ListFields():
        name = f"{path}.{field.name}"
        yield name
        if not is_repeated(field) and field.message_type:
            yield from _shape(value, name)
        elif not is_repeated(field) and field.enum_type:
            yield f"{name}={value}"
