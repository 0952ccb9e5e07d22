"""Plays an OpenSpiel state through the arena's interface for rules."""

from __future__ import annotations

import copy
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from statistics import fmean
from typing import Any, Self, cast, overload

import pyspiel

from copsarena.v1.openspiel_pb2 import OpenSpiel
from engine.chance import Chance
from engine.game import Board, Game, Narrator
from engine.openspiel.commentary.base import CHANCE, COLOURS, Commentary
from engine.openspiel.flaws import Censor
from engine.start import Start
from engine.state import Outcome, Question, Seen, State, seen_by, seen_indexes
from engine.transcript import marked

NamedAction = tuple[int, str]
"""A move is an action's id with its name. The name depends on the position."""
SeatMove = tuple[int, int, str]
"""The fields of an `OpenSpiel.Move`: the seat, the action's id and its name."""

_VIEW_FIELDS = frozenset(OpenSpiel.View.DESCRIPTOR.fields_by_name)
_TEXT_FIELDS = ("observation", "information_state")
_FLOAT_STEPS = 1 << 53
COLOURED_GAMES = ("chess", "go")
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")


@dataclass(frozen=True, kw_only=True, eq=False)
class LoadedGame(Game):
    """The facts of a game, with the OpenSpiel game that is loaded for one board."""

    spiel_game: Any
    spiel_type: Any
    setup: OpenSpiel.Setup
    censor: Censor
    commentary: Commentary | None
    side_of_seat: tuple[str, ...]

    def _can_stop(self) -> bool:
        return bool(self.spiel_type.dynamics == pyspiel.GameType.Dynamics.SEQUENTIAL)

    def initial_state(self, position: str) -> Any:
        if position:
            return self.spiel_game.new_initial_state(position)
        return self.spiel_game.new_initial_state()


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

    def unnamed(self) -> list[NamedAction]:
        return [(action, "") for action in self._ids]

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


class _Moves(Sequence[OpenSpiel.Move]):
    """The moves so far in a game whose seats take turns. Each is decoded only when it is read."""

    def __init__(self, log: Sequence[tuple[bytes, object]]) -> None:
        self._log = log

    def __len__(self) -> int:
        return len(self._log)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return _Moves(self._log[index])
        return OpenSpiel.Event.FromString(self._log[index][0]).moves[0]


class _OpenSpielState(State[NamedAction]):
    """A match of an OpenSpiel game. Chance moves at once, so a step always begins with a seat."""

    def __init__(self, board: Board, chance: Chance, spiel_state: Any = None) -> None:
        super().__init__(board, chance)
        self._game = cast(LoadedGame, board.game)
        self._state = spiel_state or self._game.initial_state(board.start.position)
        self._turns = 0
        self._advance()

    def role(self, seat: int) -> str:
        return self._game.side_of_seat[seat]

    def setup(self, seat: int) -> OpenSpiel.Setup:
        if not (position := self.board.start.position):
            return self._game.setup
        setup = OpenSpiel.Setup(start_position=position)
        setup.MergeFrom(self._game.setup)
        return setup

    def view(self, seat: int | None) -> OpenSpiel.View:
        if seat is None:
            return OpenSpiel.View(observation=str(self._state))
        return self._view_with(seat, _VIEW_FIELDS)

    def _partial_view(self, seat: int, fields: Collection[str]) -> bytes:
        return self._view_with(seat, fields).SerializeToString()

    def _watched_view(self, seat: int | None) -> bytes:
        if seat is not None:
            return self._partial_view(seat, _TEXT_FIELDS)
        if self._game.commentary and self._game.setup.public_moves:
            return self._partial_view(0, _TEXT_FIELDS)  # It has the last move too.
        return self._encoded_view(None)

    def _story(self, seat: int | None, since: int) -> Mapping[int, str]:
        """The log says only who was sent a move. Views may have shown it to other seats too."""
        if not (commentary := self._game.commentary):
            game, seen = self._game, seen_indexes(self, seat, since)
            events = {index: game.decode("Event", self.log[index][0]) for index in seen}
            return {index: game.narrator.event(game.setup, one) for index, one in events.items()}
        remarks = enumerate(commentary.remarks(_Moves(self.log), since), since)
        lines = [((index, marked(*one, self.board)), one.audience) for index, one in remarks]
        return dict([line for line, _ in lines] if seat is None else seen_by(seat, lines))

    def _ending(self, seat: int | None = None) -> str:
        if (commentary := self._game.commentary) and self._state.is_terminal():
            return commentary.ending(self._state, _Moves(self.log))
        return ""

    def _view_with(self, seat: int, fields: Collection[str]) -> OpenSpiel.View:
        state, provides, setup = self._state, self._game.spiel_type, self._game.setup
        view = OpenSpiel.View()
        if "observation" in fields and provides.provides_observation_string:
            view.observation = state.observation_string(seat)
        if "information_state" in fields and provides.provides_information_state_string:
            view.information_state = state.information_state_string(seat)
        if "observation_tensor" in fields and setup.observation_shape:
            view.observation_tensor.extend(state.observation_tensor(seat))
        if "information_state_tensor" in fields and setup.information_state_shape:
            view.information_state_tensor.extend(state.information_state_tensor(seat))
        self._game.censor.apply(view)
        return view

    def _partial_options(
        self, question: Question[NamedAction], fields: Collection[str]
    ) -> Sequence[NamedAction]:
        options = cast(_LegalActions, question.options)
        return options if "name" in fields else options.unnamed()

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
            moves = [(seat, pyspiel.INVALID_ACTION, "") for seat in range(self.board.seats)]
            for question, (answer,) in zip(self.ask(), answers, strict=True):
                moves[question.seat] = question.seat, *answer
            self._tell_moves(*moves)
            state.apply_actions([action for _, action, _ in moves])
        else:
            action, name = answers[0][0]
            self._tell_moves((state.current_player(), action, name))
            state.apply_action(action)
        self._turns += 1
        self._advance()

    @staticmethod
    def action(move: NamedAction) -> OpenSpiel.Action:
        return OpenSpiel.Action(id=move[0], name=move[1])

    def _stopped(self, ranks: Sequence[int]) -> Outcome:
        lowest, highest = self._game.spiel_game.min_utility(), self._game.spiel_game.max_utility()
        scores = {1: highest, 2: lowest} if 2 in ranks else {1: (lowest + highest) / 2}
        return Outcome(self._game.side_of_seat, ranks, self._turns, [scores[one] for one in ranks])

    def clone(self) -> Self:
        twin = copy.copy(self)
        twin._state, twin.log = self._state.clone(), self.log.copy()
        twin.chance = copy.deepcopy(self.chance)
        return twin

    def _tell_moves(self, *moves: SeatMove) -> None:
        """Records moves that are about to be made, for the seats that may know them."""
        raise NotImplementedError

    def _advance(self) -> None:
        """Makes the moves of chance, and sets the outcome if the match is over."""
        state = self._state
        while state.is_chance_node():
            action = draw_outcome(state, self.chance)
            self._tell_moves((CHANCE, action, state.action_to_string(CHANCE, action)))
            state.apply_action(action)
        if state.is_terminal():
            returns, slots = state.returns(), self.board.slots
            means = {seat: fmean(returns[one] for one in slot) for slot in slots for seat in slot}
            best_first = sorted(set(means.values()), reverse=True)
            ranks = [1 + best_first.index(means[seat]) for seat in range(self.board.seats)]
            self.outcome = Outcome(self._game.side_of_seat, ranks, self._turns, returns)


class PublicMovesState(_OpenSpielState):
    """A game of perfect information, or a one-shot game. Every seat is told every move."""

    def _tell_moves(self, *moves: SeatMove) -> None:
        self.log.append((b"".join(map(_encoded_event, moves)), None))

    @classmethod
    def imagine(cls, seen: Seen, chance: Chance) -> Self:
        """Nothing is hidden, so the moves so far lead to the true state."""
        spiel_state = cast(LoadedGame, seen.board.game).initial_state(seen.setup.start_position)
        for event in seen.events:
            if spiel_state.is_simultaneous_node():
                spiel_state.apply_actions([move.id for move in event.moves])
            else:
                spiel_state.apply_action(event.moves[0].id)
        return cls(
            seen.board.starting(Start(position=seen.setup.start_position)), chance, spiel_state
        )


class PrivateMovesState(_OpenSpielState):
    """A game of imperfect information. A seat is told only its own moves.

    OpenSpiel does not say which moves are public, so all else reaches a seat through its view.
    """

    def _tell_moves(self, *moves: SeatMove) -> None:
        for move in moves:
            seat, event = move[0], _encoded_event(move)
            if seat == CHANCE:
                self.log.append((event, ()))
            elif choices := len(self._state.legal_actions(seat)):
                if choices == 1:  # The seat was not asked, so it was not sent this view.
                    event += OpenSpiel.Event(view=self.view(seat)).SerializeToString()
                self.log.append((event, (seat,)))


@lru_cache(maxsize=1 << 15)
def _encoded_event(move: SeatMove) -> bytes:
    """An Event of one move. Encoded Events that are joined make one Event with all their fields."""
    seat, action, name = move
    event = OpenSpiel.Event(moves=[OpenSpiel.Move(seat=seat, id=action, name=name)])
    return event.SerializeToString()


class OpenSpielNarrator(Narrator):
    """Uses OpenSpiel's own words for actions and positions."""

    def event(self, setup: OpenSpiel.Setup, event: OpenSpiel.Event) -> str:
        made = (move for move in event.moves if move.id != pyspiel.INVALID_ACTION)
        return "; ".join(f"{_mover(setup, move.seat)}: {_one_line(move)}" for move in made)

    def action(self, setup: OpenSpiel.Setup, action: OpenSpiel.Action) -> str:
        return _one_line(action)

    def view(self, setup: OpenSpiel.Setup, view: OpenSpiel.View) -> str:
        text = view.observation or view.information_state
        if not setup.public_moves and view.information_state not in ("", text):
            text = f"{text.rstrip()}\nInformation state: {view.information_state}"
        return _COLOUR_CODE.sub("", text).rstrip() or "The game shows nothing here."


def _mover(setup: OpenSpiel.Setup, seat: int) -> str:
    if seat == CHANCE:
        return "Chance"
    return COLOURS[seat] if setup.game.partition("(")[0] in COLOURED_GAMES else f"Seat {seat}"


def _one_line(action: OpenSpiel.Action | OpenSpiel.Move) -> str:
    return " ".join(_COLOUR_CODE.sub("", action.name).split()) or f"action {action.id}"
