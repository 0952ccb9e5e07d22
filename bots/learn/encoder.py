"""Turns a Turn into arrays and action ids with the game's encoding, and ids back into an answer."""

import operator
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from bots.sdk.turn import Seat, Turn
from engine import Board, Game, Seen
from engine.catalog import parse_board
from engine.encoding import LazyEvents
from engine.errors import BadInput

Observation = NDArray[np.float32]
Mask = NDArray[np.int8]
Policy = Callable[[Observation, Mask], SupportsIndex]


class Encoder:
    """The observations, masks and action ids of one board. The environments use it too.

    A plan is made one pick at a time. `picked` holds the ids of the picks so far.
    """

    def __init__(self, board: str) -> None:
        self._board = parse_board(board)
        self._tables = _tables(self._board, self._board.game)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._board.name,)

    @property
    def actions(self) -> Sequence[Any]:
        """The game's Action for each id."""
        return self._tables.actions

    @property
    def size(self) -> int:
        """How many numbers an observation has."""
        return self._tables.size

    def observation(self, turn: Turn, picked: Sequence[int] = ()) -> Observation:
        """What the turn's seat knows, as a flat array of numbers from 0 to 1."""
        self._check_board(turn)
        observation, parts = self._observe(turn.seat, turn._encoded_view(), turn._history())
        plan = [self.actions[action] for action in picked]
        self._tables.encoding.observe_plan(plan, turn.picks - len(plan), parts)
        return observation

    def parts(self, observation: Observation) -> dict[str, Observation]:
        """The named parts of an observation, each in its own shape. They share its memory."""
        return {
            name: observation[place].reshape(shape) if shape else observation[place]
            for name, place, shape in self._tables.layout
        }

    def ids(self, turn: Turn) -> list[int]:
        """The id of each of `turn.options`."""
        self._check_board(turn)
        try:
            return list(map(self._tables.ids.__getitem__, turn._encoded_options()))
        except KeyError as missing:
            action = " ".join(str(self._board.game.decode("Action", missing.args[0])).split())
            raise ValueError(
                f"The encoding of {self._board} has no id for the option {{{action}}}. "
                "Add it to the encoding's actions()."
            ) from None

    def mask(self, turn: Turn, picked: Sequence[int] = ()) -> Mask:
        """An array with 1 for each id that may be picked next, and 0 for all others."""
        mask, ids = np.zeros(len(self.actions), np.int8), self.ids(turn)
        if picked:
            used = Counter(picked)
            ids = [id for id, limit in zip(ids, turn.limits, strict=True) if used[id] < limit]
        mask.put(ids, 1)
        return mask

    def decide(self, turn: Turn, policy: Policy) -> list[int]:
        """The answer to the turn, given `policy(observation, mask)`, which returns an id."""
        picked: list[int] = []
        for _ in range(turn.picks):
            action = policy(self.observation(turn, picked), self.mask(turn, picked))
            picked.append(checked(action, self.mask(turn, picked)))
        return list(map(self.ids(turn).index, picked))

    def _observe(
        self, seat: Seat, view: bytes, events: Sequence[bytes]
    ) -> tuple[Observation, dict[str, Observation]]:
        # The bytes are decoded again, because a bot may have changed the messages that it has.
        game = self._board.game
        setup, history = _setup(game, seat._start.setup), LazyEvents(game, events)
        seen = Seen(self._board, seat.number, setup, history, game.decode("View", view))
        observation = np.zeros(self._tables.size, np.float32)
        parts = self.parts(observation)
        self._tables.encoding.observe(seen, parts)
        return observation, parts

    def _check_board(self, turn: Turn) -> None:
        seat = turn.seat
        if self._board.name not in (seat.board, seat.board_today):
            raise ValueError(
                f"This Encoder is for {self._board}, and the turn is from {turn.seat.board}. "
                "Use Encoder(turn.seat.board)."
            )


class MaskedAction(ValueError):
    """An action id that the mask does not allow."""


def checked(action: SupportsIndex, mask: Mask) -> int:
    """The action as an int. Raises MaskedAction unless the mask allows it."""
    id = operator.index(action)
    if not (0 <= id < len(mask) and mask[id]):
        allowed = np.flatnonzero(mask).tolist()
        raise MaskedAction(f"The action {id} is not legal now. The mask allows {allowed}.")
    return id


class _Tables:
    """What is worked out once from a board's encoding."""

    def __init__(self, board: Board, game: Game) -> None:
        if game.encoding is None:
            raise BadInput(
                f"{game.id} has no action ids or observations, because it does not define "
                "Game.encoding. bots.simulate.Simulation works without one."
            )
        self.encoding = game.encoding(board)
        self.actions = tuple(self.encoding.actions())
        self.ids = {action.SerializeToString(): id for id, action in enumerate(self.actions)}
        self.layout: list[tuple[str, slice, tuple[int, ...] | None]] = []
        """Each part's name, its place in the flat array, and its shape unless it is flat too."""
        self.size = 0
        for name, shape in self.encoding.shapes().items():
            start, self.size = self.size, self.size + int(np.prod(shape))
            self.layout.append(
                (name, slice(start, self.size), None if isinstance(shape, int) else shape)
            )


_tables = cache(_Tables)


@lru_cache(maxsize=64)
def _setup(game: Game, data: bytes) -> Any:
    return game.decode("Setup", data)
