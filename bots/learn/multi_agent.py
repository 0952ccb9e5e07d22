"""The PettingZoo environment, in which the learner plays every seat."""

from random import Random
from typing import Any, SupportsIndex

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from bots.learn.encoder import Encoder
from bots.learn.episode import RENDER_MODES, Episode, check_render_mode, started


class MultiAgentEnv(AECEnv):  # type: ignore[misc]  # PettingZoo publishes no types.
    """Seats that decide at once act one after another, and none observes another's picks early."""

    def __init__(self, board: str, render_mode: str | None) -> None:
        super().__init__()
        self.encoder = Encoder(board)
        self.render_mode = check_render_mode(render_mode)
        name, seats = self.encoder._board.name, self.encoder._board.seats
        self.metadata = {"name": name, "render_modes": RENDER_MODES, "is_parallelizable": False}
        self._seats = {f"seat_{seat}": seat for seat in range(seats)}
        self.possible_agents = list(self._seats)
        ids = len(self.encoder.actions)
        self.action_spaces = {agent: spaces.Discrete(ids) for agent in self._seats}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=spaces.Box(0, 1, (self.encoder.size,), np.float32),
                action_mask=spaces.Box(0, 1, (ids,), np.int8),
            )
            for agent in self._seats
        }
        self._seeds = Random()
        self._episode: Episode | None = None

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """A seed gives the deal of `arena match --seed`, and fixes the deals of later resets."""
        if seed is None:
            seed = self._seeds.getrandbits(64)
        else:
            self._seeds.seed(int(seed))
        self._episode = Episode(self.encoder, {}, seed)
        self.agents = self.possible_agents.copy()
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = self.rewards.copy()
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = self.terminations.copy()
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self.agent_selection = self.possible_agents[self._episode.seat]
        if self.render_mode == "human":
            self.render()

    def observe(self, agent: str) -> dict[str, Any]:
        episode, seat = started(self._episode), self._seats[agent]
        return {"observation": episode.observation(seat), "action_mask": episode.mask(seat)}

    def step(self, action: SupportsIndex) -> None:
        """Makes one pick. An action that the mask forbids raises ValueError and changes nothing."""
        episode = started(self._episode)
        if episode.over:
            if not self.agents:
                raise RuntimeError("The episode is over. Start another with reset().")
            self._was_dead_step(action)
            return
        episode.step(action)
        self.agent_selection = self.possible_agents[episode.seat]
        if episode.over:
            for agent, seat in self._seats.items():
                self.rewards[agent] = self._cumulative_rewards[agent] = episode.reward(seat)
                self.terminations[agent], self.infos[agent] = True, episode.result(seat)
        if self.render_mode == "human":
            self.render()

    def render(self) -> str | None:
        return started(self._episode).render(self.render_mode)

    def close(self) -> None:
        """There is nothing to release, but PettingZoo requires this method beside `render`."""
