"""Simulated results among bots of known strength, for the rating benchmarks and their tests."""

from dataclasses import dataclass

import numpy as np

from leaderboards.rating.rate import Leaderboard
from leaderboards.rating.results import BoardResults, Floats, Ints, RatedBot
from leaderboards.rating.scale import ELO


@dataclass(frozen=True)
class Shape:
    """What matters to ratings about a game."""

    name: str
    roles: tuple[int, ...]
    """The role of each bot in a line-up. Role 1 has the advantage."""
    advantage: float = 0
    copies: int = 1
    """How many seats a bot fills in role 1."""
    teams: bool = False
    """The deal shuffles the roles and may change one, and the seats of a role are a side."""
    full_ranking: bool = False
    draws: bool = False
    shared_luck: float = 0.5
    """The share of deals that bring a seat the same luck in every rotation."""
    repeats: bool = False
    """A group's matches all end alike for each bot."""
    ties: float = 0
    """How often a place, other than the last, is tied with the one above, among equal bots."""


DUEL = Shape("two sides", (0, 1), advantage=100)
TEAMS = Shape("hidden teams, six seats", (0, 0, 0, 1, 1, 1), advantage=100, teams=True)
RACE = Shape("six seats, all ranked", (0,) * 6, full_ranking=True)
REPEATS = Shape("two sides, exact repeats", (0, 0), repeats=True)
TIES = Shape("six seats, many ties", (0,) * 6, full_ranking=True, ties=0.5)
SHAPES = (
    DUEL,
    Shape("two sides, draws", (0, 1), advantage=50, draws=True),
    Shape("one against three copies", (0, 1), advantage=400, copies=3),
    Shape("three sides, two roles", (1, 0, 0), advantage=150),
    Shape("four seats, one winner", (0,) * 4),
    RACE,
    TEAMS,
    REPEATS,
    Shape("six seats, exact repeats", (0,) * 6, full_ranking=True, repeats=True),
    TIES,
    Shape("eight seats, wide ties", (0,) * 8, full_ranking=True, ties=0.9),
)


def strengths(rng: np.random.Generator, bots: int, sd: float = 150) -> Floats:
    elo = rng.normal(0, sd, bots)
    return elo - float(elo.mean())


def random_lineups(rng: np.random.Generator, bots: int, size: int, groups: int) -> Ints:
    """Line-ups in which all bots play about equally often."""
    per_order = bots // size
    orders = rng.permuted(np.tile(np.arange(bots), (-(-groups // per_order), 1)), axis=1)
    return orders[:, : per_order * size].reshape(-1, size)[:groups]


def play(rng: np.random.Generator, shape: Shape, elo: Floats, lineups: Ints) -> BoardResults:
    """A group for each line-up. Arrays here are groups by rotations by seats."""
    groups, size = lineups.shape
    rotations = np.add.outer(np.arange(size), np.arange(size)) % size
    player = lineups[:, rotations]
    dealt = np.tile(shape.roles, (groups, 1))
    if shape.teams:
        dealt[:, 0] = rng.random(groups) < 0.3
        dealt = rng.permuted(dealt, axis=1)
    role = np.broadcast_to(dealt[:, None, :], player.shape)
    side = role if shape.teams else np.broadcast_to(np.arange(size), player.shape)
    mates = side[..., :, None] == side[..., None, :]
    strength = (elo[player] + shape.advantage * role) / ELO
    strength = (mates * strength[..., None, :]).sum(axis=-1) / mates.sum(axis=-1)

    def ranks() -> Ints:
        # Sorting by strength plus Gumbel noise is a draw from the Plackett-Luce model.
        luck = rng.gumbel(size=player.shape)
        shared = rng.random((groups, 1, 1)) < shape.shared_luck
        luck = luck[:, 0][:, rotations] if shape.repeats else np.where(shared, luck[:, :1], luck)
        form = strength + np.take_along_axis(luck, side, axis=-1)
        behind: Ints = (form[..., :, None] < form[..., None, :]).sum(axis=-1)
        if shape.ties:
            return _with_ties(rng, behind, strength, shape.ties)
        return behind if shape.full_ranking else np.minimum(behind, 1)

    # A match of two legs is drawn when they split, which leaves the expected score as it was.
    rank = ranks() + ranks() if shape.draws else ranks()
    match = np.arange(player.size) // size
    rows = np.repeat(np.arange(player.size), np.where(role.ravel() == 1, shape.copies, 1))
    return BoardResults(
        board=shape.name,
        players=[RatedBot(str(bot)) for bot in range(len(elo))],
        roles=["first", "second"],
        match=match[rows],
        group=match[rows] // size,
        player=player.ravel()[rows],
        role=role.ravel()[rows],
        side=side.ravel()[rows],
        rank=rank.ravel()[rows],
        fault=np.zeros(len(rows), dtype=np.bool_),
    )


def _with_ties(rng: np.random.Generator, place: Ints, strength: Floats, share: float) -> Ints:
    """Joins runs of places into ties, without changing what the strengths mean.

    A run is joined less often the likelier its order was, so that every order is equally likely
    behind a tie. Breaking the ties at random would then give back the Plackett-Luce model.
    """
    starts_run = rng.random(place.shape) >= share
    starts_run[..., -1] = True
    run = starts_run.cumsum(axis=-1)
    actual = np.take_along_axis(np.exp(strength), place.argsort(axis=-1), axis=-1)
    weakest_first = np.take_along_axis(actual, np.lexsort((actual, run)), axis=-1)
    left, most_left = (
        order[..., ::-1].cumsum(axis=-1)[..., ::-1] for order in (actual, weakest_first)
    )
    same_run = run[..., :, None] == run[..., None, :]
    chance = np.where(same_run, (left / most_left)[..., None, :], 1).prod(axis=-1)
    is_tied = (
        np.take_along_axis(rng.random(place.shape), same_run.argmax(axis=-1), axis=-1) < chance
    )
    return np.take_along_axis((starts_run | ~is_tied).cumsum(axis=-1), place, axis=-1)


def ratings(board: Leaderboard) -> Floats:
    """Bots by (elo, low, high), in the order of the strengths. NaN for an unrated bot."""
    rows = sorted(board.rows, key=lambda row: int(row.bot))
    return np.array([(row.elo, row.low, row.high) for row in rows], dtype=np.float64)
