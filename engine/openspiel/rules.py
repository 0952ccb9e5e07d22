"""Plays an OpenSpiel state through the arena's interface for rules."""

from __future__ import annotations

import copy
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, Self, cast, overload

import pyspiel

from copsarena.v1.openspiel_pb2 import OpenSpiel
from engine.chance import Chance
from engine.game import Board, Game, Narrator
from engine.state import Outcome, Question, Seen, State

NamedAction = tuple[int, str]
"""A move is an action's id with its name. The name depends on the position."""

CHANCE = int(pyspiel.PlayerId.CHANCE)
_FLOAT_STEPS = 1 << 53
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")


@dataclass(frozen=True, kw_only=True, eq=False)
class LoadedGame(Game):
    """The facts of a game, with the OpenSpiel game that is loaded for one board."""

    spiel_game: Any
    spiel_type: Any
    setup: OpenSpiel.Setup
    side_of_seat: tuple[str, ...]


def draw_outcome(spiel_state: Any, chance: Chance) -> int:
    """The action that chance takes at a chance node, drawn with the game's probabilities."""
    outcomes: list[tuple[int, float]] = spiel_state.chance_outcomes()
    left = chance.below("chance", _FLOAT_STEPS) / _FLOAT_STEPS
    for action, probability in outcomes:
        left -= probability
        if left < 0:
            return action
    # Rounding can leave the sum of the probabilities a little below 1.
    return max(outcomes, key=lambda outcome: outcome[1])[0]


class _LegalActions(Sequence[NamedAction]):
    """A seat's legal actions in the current position. They are valid until the next step.

    An action is named only when it is read. Naming all of them costs far more than making a move,
    and a replay or a random playout needs only one.
    """

    def __init__(self, spiel_state: Any, seat: int) -> None:
        self._ids: list[int] = spiel_state.legal_actions(seat)
        self._name = spiel_state.action_to_string
        self._seat = seat

    def __len__(self) -> int:
        return len(self._ids)

    def __iter__(self) -> Iterator[NamedAction]:
        return ((action, self._name(self._seat, action)) for action in self._ids)

    @overload
    def __getitem__(self, index: int) -> NamedAction: ...
    @overload
    def __getitem__(self, index: slice) -> list[NamedAction]: ...
    def __getitem__(self, index: int | slice) -> NamedAction | list[NamedAction]:
        if isinstance(index, slice):
            return list(self)[index]
        return self._ids[index], self._name(self._seat, self._ids[index])


class _OpenSpielState(State[NamedAction]):
    """A match of an OpenSpiel game. Chance moves at once, so a step always begins with a seat."""

    def __init__(self, board: Board, chance: Chance, spiel_state: Any = None) -> None:
        super().__init__(board, chance)
        self._game = cast(LoadedGame, board.game)
        self._state = spiel_state or self._game.spiel_game.new_initial_state()
        self._turns = 0
        self._advance()

    def role(self, seat: int) -> str:
        return self._game.side_of_seat[seat]

    def setup(self, seat: int) -> OpenSpiel.Setup:
        return self._game.setup

    def view(self, seat: int | None) -> OpenSpiel.View:
        state, provides, setup = self._state, self._game.spiel_type, self._game.setup
        if seat is None:
            return OpenSpiel.View(observation=str(state))
        view = OpenSpiel.View()
        if provides.provides_observation_string:
            view.observation = state.observation_string(seat)
        if provides.provides_information_state_string:
            view.information_state = state.information_state_string(seat)
        if setup.observation_shape:
            view.observation_tensor.extend(state.observation_tensor(seat))
        if setup.information_state_shape:
            view.information_state_tensor.extend(state.information_state_tensor(seat))
        return view

    def ask(self) -> list[Question[NamedAction]]:
        state = self._state
        if not state.is_simultaneous_node():
            seat = state.current_player()
            return [Question(seat, _LegalActions(state, seat))]
        everyone = (Question(seat, _LegalActions(state, seat)) for seat in range(self.board.seats))
        return [question for question in everyone if question.options]

    def play(self, answers: Sequence[Sequence[NamedAction]]) -> None:
        state = self._state
        if state.is_simultaneous_node():
            seats = range(self.board.seats)
            moves = [OpenSpiel.Move(seat=seat, id=pyspiel.INVALID_ACTION) for seat in seats]
            for question, (answer,) in zip(self.ask(), answers, strict=True):
                moves[question.seat].id, moves[question.seat].name = answer
        else:
            action, name = answers[0][0]
            moves = [OpenSpiel.Move(seat=state.current_player(), id=action, name=name)]
        self._tell_moves(moves)
        _apply(state, moves)
        self._turns += 1
        self._advance()

    @staticmethod
    def action(move: NamedAction) -> OpenSpiel.Action:
        return OpenSpiel.Action(id=move[0], name=move[1])

    def clone(self) -> Self:
        twin = copy.copy(self)
        twin._state, twin.log = self._state.clone(), self.log.copy()
        twin.chance = copy.deepcopy(self.chance)
        return twin

    def _tell_moves(self, moves: Sequence[OpenSpiel.Move]) -> None:
        """Records moves that are about to be made, for the seats that may know them."""
        raise NotImplementedError

    def _advance(self) -> None:
        """Makes the moves of chance, and sets the outcome if the match is over."""
        state = self._state
        while state.is_chance_node():
            action = draw_outcome(state, self.chance)
            name = state.action_to_string(CHANCE, action)
            self._tell_moves([OpenSpiel.Move(seat=CHANCE, id=action, name=name)])
            state.apply_action(action)
        if state.is_terminal():
            returns, slots = state.returns(), self.board.slots
            means = {seat: fmean(returns[one] for one in slot) for slot in slots for seat in slot}
            best_first = sorted(set(means.values()), reverse=True)
            ranks = [1 + best_first.index(means[seat]) for seat in range(self.board.seats)]
            self.outcome = Outcome(self._game.side_of_seat, ranks, self._turns, returns)


class PublicMovesState(_OpenSpielState):
    """A game of perfect information, or a one-shot game. Every seat is told every move."""

    def _tell_moves(self, moves: Sequence[OpenSpiel.Move]) -> None:
        self.tell(OpenSpiel.Event(moves=moves))

    @classmethod
    def imagine(cls, seen: Seen, chance: Chance) -> Self:
        """Nothing is hidden, so the moves so far lead to the true state."""
        spiel_state = cast(LoadedGame, seen.board.game).spiel_game.new_initial_state()
        for event in seen.events:
            _apply(spiel_state, event.moves)
        return cls(seen.board, chance, spiel_state)


class PrivateMovesState(_OpenSpielState):
    """A game of imperfect information. A seat is told only its own moves.

    OpenSpiel does not say which moves are public, so all else reaches a seat through its view.
    """

    def _tell_moves(self, moves: Sequence[OpenSpiel.Move]) -> None:
        for move in moves:
            if move.seat == CHANCE:
                self.tell(OpenSpiel.Event(moves=[move]), to=())
            elif choices := len(self._state.legal_actions(move.seat)):
                unsent_view = self.view(move.seat) if choices == 1 else None
                self.tell(OpenSpiel.Event(moves=[move], view=unsent_view), to=(move.seat,))


def _apply(spiel_state: Any, moves: Sequence[OpenSpiel.Move]) -> None:
    if spiel_state.is_simultaneous_node():
        spiel_state.apply_actions([move.id for move in moves])
    else:
        spiel_state.apply_action(moves[0].id)


class OpenSpielNarrator(Narrator):
    """Uses OpenSpiel's own words for actions and positions."""

    def event(self, setup: OpenSpiel.Setup, event: OpenSpiel.Event) -> str:
        made = (move for move in event.moves if move.id != pyspiel.INVALID_ACTION)
        return "; ".join(
            f"{'Chance' if move.seat == CHANCE else f'Seat {move.seat}'}: {_one_line(move)}"
            for move in made
        )

    def action(self, setup: OpenSpiel.Setup, action: OpenSpiel.Action) -> str:
        return _one_line(action)

    def view(self, setup: OpenSpiel.Setup, view: OpenSpiel.View) -> str:
        text = view.observation or view.information_state
        if not setup.public_moves and view.information_state not in ("", text):
            text = f"{text.rstrip()}\nInformation state: {view.information_state}"
        return _COLOUR_CODE.sub("", text).rstrip() or "The game shows nothing here."


def _one_line(action: OpenSpiel.Action | OpenSpiel.Move) -> str:
    return " ".join(_COLOUR_CODE.sub("", action.name).split()) or f"action {action.id}"
