"""The Gymnasium environment, in which the learner plays one side against bots."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any, SupportsIndex

import numpy as np
from gymnasium import Env, spaces

from bots.learn.encoder import Encoder, Mask, MaskedAction, Observation
from bots.learn.episode import RENDER_MODES, Episode, check_render_mode, started
from bots.simulate.opponents import Opponent, class_of
from engine import Measure
from engine.errors import BadInput


class SingleAgentEnv(Env[Observation, SupportsIndex]):
    """The learner fills one slot, as a bot does in a tournament: a fixed side, or else one seat."""

    metadata = {"render_modes": RENDER_MODES, "render_fps": 2}  # noqa: RUF012

    def __init__(
        self, board: str, opponents: Sequence[Opponent], seat: int | None, render_mode: str | None
    ) -> None:
        self.encoder = Encoder(board)
        self.render_mode = check_render_mode(render_mode)
        self.action_space = spaces.Discrete(len(self.encoder.actions))
        self.observation_space = spaces.Box(0, 1, (self.encoder.size,), np.float32)
        playing = self.encoder._board
        if isinstance(opponents, str) or not isinstance(opponents, Sequence) or not opponents:
            raise BadInput(f'Give the opponents as a list, such as ["random"], not {opponents!r}.')
        self._opponents = [class_of(bot, playing.game.id) for bot in opponents]
        self._slots = playing.slots
        self._own_slots = [slot for slot in playing.slots if seat is None or seat in slot]
        if not self._own_slots:
            raise BadInput(f"{playing} has the seats 0 to {playing.seats - 1}, not {seat!r}.")
        scoring = playing.scoring if playing.measure is Measure.SCORE else None
        self._lowest_reward = float(scoring.lowest if scoring else -1)
        self._episode: Episode | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Draws the deal and the learner's slot, and gives each other slot an opponent."""
        super().reset(seed=seed)
        random = self.np_random
        own = self._own_slots[random.integers(len(self._own_slots))]
        others = [slot for slot in self._slots if slot != own]
        order = cycle(random.permutation(len(self._opponents)))
        seated = {
            seat: self._opponents[index]
            for slot, index in zip(others, order, strict=False)
            for seat in slot
        }
        self._episode = Episode(self.encoder, seated, int(random.integers(1 << 63)))
        return self._observe()

    def step(self, action: SupportsIndex) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Makes one pick. An action that the mask forbids forfeits, as it does in a tournament."""
        episode = started(self._episode)
        if episode.over:
            raise RuntimeError("The episode is over. Start another with reset().")
        try:
            episode.step(action)
        except MaskedAction:
            episode.abandon()
            reward, ending = self._lowest_reward, {"fault": "illegal"}
        else:
            over, seat = episode.over, episode.seat
            reward, ending = (episode.reward(seat), episode.result(seat)) if over else (0.0, {})
        observation, info = self._observe()
        return observation, reward, episode.over, False, info | ending

    def action_masks(self) -> Mask:
        """The mask of the next step, under the name that sb3-contrib looks for."""
        episode = started(self._episode)
        return episode.mask(episode.seat)

    def render(self) -> Any:
        return started(self._episode).render(self.render_mode)

    def _observe(self) -> tuple[Observation, dict[str, Any]]:
        episode = started(self._episode)
        if self.render_mode == "human":
            self.render()
        info = {"seat": episode.seat, "action_mask": self.action_masks()}
        return episode.observation(episode.seat), info
