"""Plays with the network that train.py saved beside this file. It needs only NumPy."""

from functools import partial
from pathlib import Path
from random import Random

import numpy as np

from bots import Bot, Turn
from bots.learn import Encoder

Network = list[np.ndarray]
"""The weights and the biases of the first layer, then those of the second, and so on."""


def choose(network: Network, random: Random, observation: np.ndarray, mask: np.ndarray) -> int:
    """Draws a legal action with the probabilities that the network gives, as in training."""
    *hidden, (weights, biases) = zip(network[::2], network[1::2], strict=True)
    values = observation
    for layer_weights, layer_biases in hidden:
        values = np.tanh(layer_weights @ values + layer_biases)
    legal = np.flatnonzero(mask)
    logits = weights[legal] @ values + biases[legal]
    return random.choices(legal.tolist(), np.exp(logits - logits.max()).tolist())[0]


class Trained(Bot):
    network: Network

    @classmethod
    def load(cls) -> None:
        with np.load(Path(__file__).with_name("network.npz")) as saved:
            cls.network = list(saved.values())

    def start(self) -> None:
        self.encoder = Encoder(self.seat.board)

    def decide(self, turn: Turn) -> list[int]:
        return self.encoder.decide(turn, partial(choose, self.network, turn.random))


if __name__ == "__main__":
    Trained.run()
