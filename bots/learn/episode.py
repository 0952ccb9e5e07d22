"""One match as both environments see it: a series of single picks, and then the rewards."""

from collections.abc import Mapping
from typing import Any, SupportsIndex

import numpy as np

from bots.learn.encoder import Encoder, Mask, Observation, checked
from bots.simulate import Simulation
from bots.simulate.opponents import Opponent
from bots.simulate.rivals import win_margin
from engine import Board, Measure
from engine.errors import unknown_name_error

RENDER_MODES = ["ansi", "human"]


class Episode:
    """A match in which the learner plays every seat that has no opponent.

    Both libraries require a step after each reset. So if the match ends before the learner has a
    decision, the episode is one step, in which only the action 0 is allowed and does nothing.
    """

    def __init__(self, encoder: Encoder, opponents: Mapping[int, Opponent], seed: int) -> None:
        self._encoder = encoder
        self._simulation = Simulation(self._board.name, opponents)
        self._simulation.reset(seed)
        self.seat = min(set(range(self._board.seats)) - set(opponents))
        """The seat that picks next, or that picked last if the episode is over."""
        self.over = False
        self._picked: list[int] = []
        self._ids: list[int] = []
        """The id of each option of the current turn."""
        self._mask: Mask
        self._begin_turn()
        if self._simulation.turn is None:
            self._mask[0] = 1

    def step(self, action: SupportsIndex) -> None:
        """Makes one pick. Raises MaskedAction and changes nothing if it is not allowed."""
        self._picked.append(checked(action, self._mask))
        if turn := self._simulation.turn:
            if len(self._picked) < turn.picks:
                self._mask = self._encoder.mask(turn, self._picked)
                return
            self._simulation.step(list(map(self._ids.index, self._picked)))
        self.over = self._simulation.turn is None
        self._begin_turn()

    def abandon(self) -> None:
        """Ends the episode without finishing the match."""
        self.over = True
        self._mask[:] = 0

    def observation(self, seat: int) -> Observation:
        simulation, turn = self._simulation, self._simulation.turn
        if turn and seat == self.seat:
            return self._encoder.observation(turn, self._picked)
        match = simulation._match
        view, events = match.state._encoded_view(seat), match.events(seat)
        return self._encoder._observe(simulation.seats[seat], view, events)[0]

    def mask(self, seat: int) -> Mask:
        return self._mask.copy() if seat == self.seat else np.zeros_like(self._mask)

    def reward(self, seat: int) -> float:
        """What a finished match is worth to the seat, by the measure that ranks the board."""
        outcome = self._simulation.outcome
        assert outcome is not None
        if self._board.measure is Measure.SCORE and outcome.scores is not None:
            return float(outcome.scores[seat])
        return win_margin(outcome, seat)

    def result(self, seat: int) -> dict[str, Any]:
        """The info of a seat at the end."""
        result = self._simulation.results[seat]
        score = {} if result.score is None else {"score": result.score}
        return {"rank": result.rank, "side": result.side, **score}

    def render(self, mode: str | None) -> str | None:
        """The position in words, with nothing hidden. It is printed in the mode "human"."""
        if mode is None:
            return None
        setup = self._simulation.seats[self.seat].setup
        text = self._board.game.narrator.view(setup, self._simulation.reveal())
        if mode == "ansi":
            return text
        print(text, end="\n\n")
        return None

    @property
    def _board(self) -> Board:
        return self._encoder._board

    def _begin_turn(self) -> None:
        self._picked = []
        self._mask = np.zeros(len(self._encoder.actions), np.int8)
        if turn := self._simulation.turn:
            self.seat, self._ids = turn.seat.number, self._encoder.ids(turn)
            self._mask.put(self._ids, 1)


def check_render_mode(mode: str | None) -> str | None:
    if mode is not None and mode not in RENDER_MODES:
        raise unknown_name_error("render mode", mode, RENDER_MODES)
    return mode


def started(episode: Episode | None) -> Episode:
    if episode is None:
        raise RuntimeError("There is no episode yet. Start one with reset().")
    return episode
