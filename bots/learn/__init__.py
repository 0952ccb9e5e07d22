"""Reinforcement learning: environments to train in, and the same arrays for a bot in a match.

The environments need the extra `[learn]`. `Encoder` needs only NumPy.
"""

from __future__ import annotations

from collections.abc import Sequence
from importlib.util import find_spec
from typing import TYPE_CHECKING

import bots.engine_check  # noqa: F401
from bots.learn.encoder import Encoder
from bots.simulate.opponents import Opponent

if TYPE_CHECKING:
    from bots.learn.multi_agent import MultiAgentEnv
    from bots.learn.single_agent import SingleAgentEnv

__all__ = ["Encoder", "gymnasium_env", "pettingzoo_env"]


def pettingzoo_env(board: str, *, render_mode: str | None = None) -> MultiAgentEnv:
    """A PettingZoo AEC environment, with the agents `seat_0`, `seat_1` and so on."""
    _require("pettingzoo")
    from bots.learn.multi_agent import MultiAgentEnv

    return MultiAgentEnv(board, render_mode)


def gymnasium_env(
    board: str,
    opponents: Sequence[Opponent] = ("random",),
    *,
    seat: int | None = None,
    render_mode: str | None = None,
) -> SingleAgentEnv:
    """A Gymnasium environment in which you play one side against the given bots.

    An opponent is the name of a built-in or a subclass of Bot. You play the side of `seat`, or by
    default a random side in each episode.
    """
    _require("gymnasium")
    from bots.learn.single_agent import SingleAgentEnv

    return SingleAgentEnv(board, opponents, seat, render_mode)


def _require(library: str) -> None:
    if find_spec(library) is None:
        raise ModuleNotFoundError(
            f"This environment needs {library}. Install cops-arena with its extra [learn]: "
            'in its folder, run pip install ".[learn]"',
            name=library,
        )
