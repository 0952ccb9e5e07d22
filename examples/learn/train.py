"""Trains a network with sb3-contrib's MaskablePPO, and writes a bot that plays with it.

pip install ".[learn]" sb3-contrib
python examples/learn/train.py trained
arena duel abcs trained greedy
"""

import argparse
import shutil
from pathlib import Path
from random import Random

import numpy as np
from bot import Network, choose

from bots.learn import gymnasium_env

ENVIRONMENTS = 32
"""The network answers for all of them in one call, which is much faster than one at a time."""


def train(board: str, opponent: str, steps: int) -> Network:
    import torch
    from sb3_contrib import MaskablePPO
    from stable_baselines3.common.env_util import make_vec_env

    torch.set_num_threads(1)  # The network is too small to gain from more.
    envs = make_vec_env(lambda: gymnasium_env(board, [opponent]), ENVIRONMENTS)
    model = MaskablePPO(
        "MlpPolicy",
        envs,
        learning_rate=lambda left: 2e-3 * left,
        n_steps=256,
        batch_size=512,
        n_epochs=4,
        gamma=1.0,  # The only reward comes at the end, and a late win is as good as an early one.
        seed=1,
        device="cpu",
        verbose=1,
    )
    policy = model.learn(steps, log_interval=10).policy
    layers = [*policy.mlp_extractor.policy_net.parameters(), *policy.action_net.parameters()]
    return [layer.detach().numpy() for layer in layers]


def untrained(board: str) -> Network:
    """A network of one layer that finds all legal actions equally good."""
    encoder = gymnasium_env(board).encoder
    return [np.zeros((len(encoder.actions), encoder.size)), np.zeros(len(encoder.actions))]


def mean_reward(network: Network, board: str, opponent: str, episodes: int) -> float:
    env, random, total = gymnasium_env(board, [opponent]), Random(0), 0.0
    for seed in range(episodes):
        (observation, info), over = env.reset(seed=seed), False
        while not over:
            action = choose(network, random, observation, info["action_mask"])
            observation, reward, over, _, info = env.step(action)
            total += reward
    return total / episodes


def write_bot(network: Network, board: str, folder: Path) -> None:
    np.savez(folder / "network.npz", *network)
    shutil.copy(Path(__file__).with_name("bot.py"), folder)
    game = board.partition(":")[0]
    lines = ['name = "trained"', f'games = ["{game}"]', 'run = ["python", "bot.py"]', ""]
    (folder / "bot.toml").write_text("\n".join(lines))


def main() -> None:
    parser = argparse.ArgumentParser(description="Trains a bot with MaskablePPO.")
    parser.add_argument("folder", type=Path, help="a new folder for the bot")
    parser.add_argument("--board", default="abcs")
    parser.add_argument("--opponent", default="greedy", help="the built-in to train against")
    parser.add_argument("--steps", type=int, default=250_000)
    parser.add_argument("--quick", action="store_true", help="skip the training and its library")
    args = parser.parse_args()
    if args.folder.exists():
        parser.error(f"{args.folder} already exists. Choose another folder, or remove it.")

    network = untrained(args.board) if args.quick else train(args.board, args.opponent, args.steps)
    args.folder.mkdir(parents=True)
    write_bot(network, args.board, args.folder)
    reward = mean_reward(network, args.board, args.opponent, episodes=10 if args.quick else 500)
    print(f"Mean reward against {args.opponent}: {reward:+.2f}")
    print(f"Now try: arena duel {args.board} {args.folder} {args.opponent}")


if __name__ == "__main__":
    main()
