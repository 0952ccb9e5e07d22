"""Enters an OpenSpiel bot or policy in the arena. It needs the extra `[openspiel]`."""

from contextlib import suppress
from functools import cache
from typing import Any, ClassVar

import pyspiel

from bots.sdk.bot import Bot
from bots.sdk.turn import Turn

__all__ = ["OpenSpielBot", "OpenSpielPolicy"]

_load_game = cache(pyspiel.load_game)


class _SeatState:
    """Stands in for a `pyspiel.State` when the state is hidden. It has only what the seat sees."""

    def __init__(self, turn: Turn) -> None:
        self._turn = turn

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(
            f"{self._turn.seat.game} has imperfect information, so a bot gets only what its own "
            f"seat sees. It can't use state.{name}."
        )

    def get_game(self) -> Any:
        return _load_game(self._turn.seat.setup.game)

    def num_players(self) -> int:
        return self._turn.seat.seats

    def current_player(self) -> int:
        return self._turn.seat.number

    def is_terminal(self) -> bool:
        return False

    def is_chance_node(self) -> bool:
        return False

    def is_simultaneous_node(self) -> bool:
        return False

    def legal_actions(self, player: int | None = None) -> list[int]:
        return [option.id for option in self._turn_of(player).options]

    def legal_actions_mask(self, player: int | None = None) -> list[int]:
        legal = set(self.legal_actions(player))
        return [int(action in legal) for action in range(self._turn.seat.setup.distinct_actions)]

    def observation_string(self, player: int | None = None) -> str:
        return str(self._turn_of(player).view.observation)

    def observation_tensor(self, player: int | None = None) -> list[float]:
        return list(self._turn_of(player).view.observation_tensor)

    def information_state_string(self, player: int | None = None) -> str:
        return str(self._turn_of(player).view.information_state)

    def information_state_tensor(self, player: int | None = None) -> list[float]:
        return list(self._turn_of(player).view.information_state_tensor)

    def _turn_of(self, player: int | None) -> Turn:
        if player not in (None, self.current_player()):
            raise ValueError(f"Seat {self.current_player()} can't see what seat {player} sees.")
        return self._turn


class _StateTracker(Bot):
    """Follows a match of an OpenSpiel game, to give OpenSpiel's code the state that it expects."""

    _state: Any = None

    def _current_state(self, turn: Turn) -> Any:
        """The true state if all moves are public, and otherwise a stand-in for it."""
        if not self.seat.setup.public_moves:
            return _SeatState(turn)
        if self._state is None:
            game, position = self._game(), self.seat.setup.start_position
            self._state = game.new_initial_state(position) if position else game.new_initial_state()
            self._after_setup(self._state)
        for event in turn.events:
            self._before_moves(self._state, event.moves)
            if self._state.is_simultaneous_node():
                self._state.apply_actions([move.id for move in event.moves])
            else:
                self._state.apply_action(event.moves[0].id)
        return self._state.clone()

    def _after_setup(self, state: Any) -> None:
        """Runs once, with the state that the match began from."""

    def _before_moves(self, state: Any, moves: Any) -> None:
        """Runs before each step of the match is applied to the state."""

    def _game(self) -> Any:
        return _load_game(self.seat.setup.game)


class OpenSpielBot(_StateTracker):
    """Plays with a `pyspiel.Bot`. Extend it and define `make`."""

    _bot: Any = None
    _chose_last_move = False

    def make(self, game: Any, player: int, seed: int) -> Any:
        """Returns a new `pyspiel.Bot` for one match. Use `seed` to keep the bot reproducible."""
        raise NotImplementedError(
            f"{type(self).__name__} must define make(self, game, player, seed)"
        )

    def decide(self, turn: Turn) -> int:
        if self._bot is None:
            self._bot = self.make(self._game(), self.seat.number, turn.seed >> 33)
            if not self.seat.setup.public_moves and _is_native(self._bot.step):
                raise TypeError(
                    f"{self.seat.game} has imperfect information, and a bot that is written in C++ "
                    "needs the whole state. Use a policy, or a bot that is written in Python."
                )
            self._bot.restart()
        action = self._bot.step(self._current_state(turn))
        self._chose_last_move = True
        return _index_of(action, turn)

    def _after_setup(self, state: Any) -> None:
        if self.seat.setup.start_position:
            with suppress(pyspiel.SpielError):  # A bot that keeps no state need not define it.
                self._bot.restart_at(state)

    def _before_moves(self, state: Any, moves: Any) -> None:
        """Tells the bot of every move that it did not choose, as OpenSpiel's bots expect."""
        chose, self._chose_last_move = self._chose_last_move, False
        if state.is_simultaneous_node():
            self._bot.inform_actions(state, [move.id for move in moves])
        elif chose:
            return
        elif moves[0].seat == self.seat.number and self._bot.provides_force_action():
            self._bot.force_action(state, moves[0].id)
        else:
            self._bot.inform_action(state, moves[0].seat, moves[0].id)


class OpenSpielPolicy(_StateTracker):
    """Draws its moves from an OpenSpiel policy. Extend it and set `policy`, such as in `load`."""

    policy: ClassVar[Any]
    """An `open_spiel.python.policy.Policy` or a `pyspiel.Policy`."""

    def decide(self, turn: Turn) -> int:
        state, policy = self._current_state(turn), self.policy
        if not isinstance(policy, pyspiel.Policy):
            probabilities = policy.action_probabilities(state, self.seat.number)
        elif isinstance(state, _SeatState):
            probabilities = policy.action_probabilities(state.information_state_string())
        else:
            probabilities = dict(policy.get_state_policy(state, self.seat.number))
        (action,) = turn.random.choices(list(probabilities), list(probabilities.values()))
        return _index_of(action, turn)


def _is_native(method: Any) -> bool:
    return not hasattr(method, "__code__")


def _index_of(action: int, turn: Turn) -> int:
    legal = [option.id for option in turn.options]
    if action not in legal:
        raise ValueError(f"The action {action} is not legal here. The legal actions are {legal}.")
    return legal.index(action)
