"""How often a mean score's 95% interval holds the truth, and how often a duel by score errs."""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from tabulate import tabulate

from leaderboards.rating import mean_score
from leaderboards.rating.results import BoardResults, Floats, Ints, RatedBot
from leaderboards.rating.scale import Z95, expected_score
from leaderboards.rating.sprt import ScoreSPRT, Verdict

BOTS = 8
_ROLE_ADVANTAGE = 0.5

Noise = Callable[[np.random.Generator, tuple[int, ...]], Floats]


def _normal(rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
    return rng.normal(size=shape)


def _pots(rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
    """Mostly small amounts and a few that are ten times as large, as in poker."""
    return np.asarray(rng.choice([-1, 1], shape) * rng.choice([0.3, 3], shape, p=[0.9, 0.1]))


@dataclass(frozen=True)
class ScoredGame:
    seats: int = 2
    zero_sum: bool = True
    deal_luck: float = 0.5
    """The share of the variance that all the matches of a group have in common."""
    repeats: int = 1
    """How many times each match is in the results."""
    noise: Noise = _normal
    neighbours: bool = False
    """Whether bots mostly meet those of similar strength, as on a ladder."""
    matchups: float = 0
    """The standard deviation of what a bot gains against one particular opponent."""


SCORED_GAMES = {
    "two seats, zero-sum": ScoredGame(),
    "the deal decides 90%": ScoredGame(deal_luck=0.9),
    "rare large pots": ScoredGame(noise=_pots),
    "exact repeats": ScoredGame(repeats=3),
    "two seats, general-sum": ScoredGame(zero_sum=False),
    "four seats, general-sum": ScoredGame(seats=4, zero_sum=False),
    "six seats, zero-sum": ScoredGame(seats=6),
    "neighbours meet most": ScoredGame(neighbours=True),
    "the same, with matchups": ScoredGame(neighbours=True, matchups=0.1),
}


def simulate(
    shape: ScoredGame, groups: int, rng: np.random.Generator
) -> tuple[BoardResults, Floats]:
    """Returns a tournament's results, and each bot's true mean score in a round robin."""
    skill, harm = np.sort(rng.normal(0, 0.4, BOTS)), rng.normal(0, 0.3, BOTS)
    seats, matchup = shape.seats, rng.normal(0, shape.matchups, (BOTS, BOTS)) * (1 - np.eye(BOTS))

    def expected(players: Ints) -> Floats:
        from_others = harm[players].sum(axis=-1, keepdims=True) - harm[players]
        from_others -= matchup[players[..., None], players[..., None, :]].sum(axis=-1)
        return np.asarray(skill[players] - from_others / (seats - 1))

    def settled(score: Floats) -> Floats:
        return score - score.mean(axis=-1, keepdims=True) if shape.zero_sum else score

    lineups = np.array(list(combinations(range(BOTS), seats)))
    role = _ROLE_ADVANTAGE * (np.arange(seats) == 0)
    in_round_robin = settled(expected(lineups) + role.mean())
    truth = np.array([in_round_robin[lineups == bot].mean() for bot in range(BOTS)])

    chances = 0.4 ** np.ptp(lineups, axis=1) if shape.neighbours else np.ones(len(lineups))
    # The first groups link each bot to the next, so that all are in one pool.
    linking = (np.arange(BOTS)[:, None] + np.arange(seats)) % BOTS
    drawn = rng.choice(lineups, groups - BOTS, p=chances / chances.sum())
    rotations = np.add.outer(np.arange(seats), np.arange(seats)) % seats
    player = np.vstack([linking, drawn])[:, rotations]
    luck = np.sqrt(shape.deal_luck) * shape.noise(rng, (groups, 1, seats))
    luck = luck + np.sqrt(1 - shape.deal_luck) * shape.noise(rng, player.shape)
    score = settled(expected(player) + luck + role)

    player, score = (np.repeat(values, shape.repeats, axis=1) for values in (player, score))
    group, match, seat = (index.ravel() for index in np.indices(player.shape))
    return BoardResults(
        board="simulated",
        players=[RatedBot(f"bot{number}") for number in range(BOTS)],
        roles=["first", "later"],
        match=group * player.shape[1] + match,
        group=group,
        player=player.ravel(),
        role=np.minimum(seat, 1),
        side=seat,
        rank=(score[..., None] < score[..., None, :]).sum(axis=-1).ravel(),
        fault=np.zeros(len(seat), dtype=np.bool_),
        score=score.ravel(),
        by_score=True,
    ), truth


def coverage(shape: ScoredGame, groups: int, tournaments: int) -> tuple[float, float]:
    """Returns the share of intervals that hold the truth, for the scores and for their gaps."""
    rng, scores, gaps = np.random.default_rng(groups), [], []
    for _ in range(tournaments):
        results, truth = simulate(shape, groups, rng)
        assert results.score is not None
        found = mean_score.estimate(results, results.score, np.zeros(BOTS, dtype=np.int64))
        error = found.score - truth
        scores.append(np.abs(error) <= Z95 * np.sqrt(np.diag(found.covariance)))
        gaps.append(np.abs(np.diff(error)) <= Z95 * np.diag(found.gap_sd(), 1))
    return float(np.mean(scores)), float(np.mean(gaps))


def wrong_verdicts(noise: Noise, elo: float, duels: int) -> float:
    """Returns the share of wrong verdicts on 0 against 50 Elo, where `elo` is one of the two."""
    rng, wrong = np.random.default_rng(0), 0
    sample = noise(rng, (100_000,))
    sd, lowest = float(sample.std()), -float(np.abs(sample).max())
    # The gain has this mean, and it adds to the deviation of a seat's score.
    share = 2 * expected_score(elo) - 1
    gain = sd * share / np.sqrt(1 - share**2)
    for _ in range(duels):
        test = ScoreSPRT(0, 50, lowest - gain)
        while test.verdict is None:
            new = gain + sample[rng.integers(len(sample), size=2)]
            test.add_group(new.tolist(), (-new).tolist())
        wrong += (test.verdict is Verdict.ELO1) != (elo > 0)
    return wrong / duels


def _long_shots(rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
    """Nineteen small gains for each large loss."""
    return np.asarray(rng.choice([1.0, -19.0], shape, p=[0.95, 0.05]))


DUELS: dict[str, Noise] = {
    "normal": _normal,
    "rare large pots": _pots,
    "small gains, rare losses": _long_shots,
    "small losses, rare gains": lambda rng, shape: -_long_shots(rng, shape),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="Only show that it runs.")
    tournaments, sizes = 5 if parser.parse_args().quick else 400, (20, 60, 400)
    rows = []
    for name, shape in SCORED_GAMES.items():
        scores, gaps = zip(*(coverage(shape, size, tournaments) for size in sizes), strict=True)
        rows.append([name, *(f"{share:.1%}" for share in (*scores, *gaps))])
    headers = [f"{what}, {size}" for what in ("score", "gap") for size in sizes]
    print(tabulate(rows, ["shape", *headers], "github"))
    rows = [
        [name, *(f"{wrong_verdicts(noise, elo, tournaments // 2):.1%}" for elo in (0, 50))]
        for name, noise in DUELS.items()
    ]
    print("", tabulate(rows, ["scores", "false pass", "false fail"], "github"), sep="\n")


if __name__ == "__main__":
    main()
