"""Checks a game's encoding, if it has one: its action ids, and the values in its observations."""

from typing import Any

from engine.conformance.observation import observe
from engine.conformance.open_actions import show_action
from engine.conformance.violation import Rule, blame, require
from engine.encoding import Encoding, LazyEvents
from engine.game import Board
from engine.state import Seen, State, seen_by


class EncodingChecker:
    def __init__(self, board: Board, kind: type[Encoding]) -> None:
        with blame(Rule.ENCODES, "Making the encoding"):
            self._encoding = kind(board)
            self._shapes = self._encoding.shapes()
            actions = [action.SerializeToString() for action in self._encoding.actions()]
        self._actions = set(actions)
        require(len(self._actions) == len(actions), Rule.ENCODES, "actions() repeats an Action.")

    def options(self, state: State[Any], options: list[bytes], picks: int) -> None:
        for option in set(options) - self._actions:
            require(False, Rule.ENCODES, f"actions() lacks {show_action(state, option)}.")
        require(
            picks <= 1 or type(self._encoding).observe_plan is not Encoding.observe_plan,
            Rule.ENCODES,
            "The game asks for several picks at once, so its encoding needs observe_plan().",
        )

    def observation(self, state: State[Any], seat: int) -> None:
        import numpy as np  # It is slow to import, and a game with no encoding does not need it.

        game, sent = state.board.game, observe(state, seat)
        events = LazyEvents(game, seen_by(seat, state.log))
        setup, view = game.decode("Setup", sent.setup), game.decode("View", sent.view)
        with blame(Rule.ENCODES, f"The observation of seat {seat}"):
            parts = {name: np.zeros(shape, np.float32) for name, shape in self._shapes.items()}
            self._encoding.observe(Seen(state.board, seat, setup, events, view), parts)
            if sent.asked:
                first = [game.decode("Action", option) for option in sent.asked.options[:1]]
                picked = first if sent.asked.picks > 1 else []
                self._encoding.observe_plan(picked, sent.asked.picks - len(picked), parts)
        for name, part in parts.items():
            for value in part[~((part >= 0) & (part <= 1))]:
                require(False, Rule.ENCODES, f'The part "{name}" holds {value:g}.')
