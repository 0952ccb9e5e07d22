"""How near `arena tune` ends to a known optimum, beside SPSA and Optuna's samplers.

Matches are simulated, with no draws. Every method may play the same number of them.
"""

import argparse
from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.util import find_spec

import numpy as np
from numpy.random import Generator
from tabulate import tabulate

from arena.tuning.leads import Comparison, leads_of
from arena.tuning.model import Model
from arena.tuning.ranges import Point, parse_ranges, values_at
from arena.tuning.rounds import SEARCH_SHARE, choose_candidates, ring, round_matches
from arena.tuning.verdict import is_gain
from engine.scoring import Measure
from leaderboards.rating.results import Floats
from leaderboards.rating.scale import expected_score
from leaderboards.rating.sprt import SPRT

MATCHES, PARAMETERS = 20_000, 5
RANGES = parse_ranges([f"p{number}=0.0..1.0" for number in range(PARAMETERS)])
UNTUNED = np.full(PARAMETERS, 0.5)
SPSA_RATE = 0.5
"""Of the rates from 0.35 to 4 that were tried, it is among the best on these shapes."""

Loss = Callable[[Floats], float]
"""How many Elo a bot with these parameters is below the best."""
Method = Callable[[Loss, Generator], tuple[Floats, int]]
"""It returns its choice, and how many candidates it started."""

# Each takes the distances from the optimum.
SHAPES: dict[str, Loss] = {
    "gentle": lambda gaps: 100 * float(gaps @ gaps),
    "steep": lambda gaps: 600 * float(gaps @ gaps),
    "two of five matter": lambda gaps: 600 * gaps[0] ** 2 + 200 * gaps[1] ** 2,
    "coupled": lambda gaps: 150 * float(gaps @ gaps + gaps.sum() ** 2),
    "lopsided": lambda gaps: 30 * float(np.sum(np.exp(-4 * gaps) + 4 * gaps - 1)),
    "bell": lambda gaps: 300 * (1 - float(np.exp(-2 * gaps @ gaps))),
    "narrow": lambda gaps: 800 * (1 - float(np.exp(-5 * gaps @ gaps))),
}


def surface(shape: Loss, rng: Generator) -> Loss:
    optimum = rng.uniform(0.15, 0.85, PARAMETERS)
    return lambda values: shape(values - optimum)


def play(loss: Loss, first: Floats, second: Floats, deals: int, rng: Generator) -> Floats:
    """The first bot's margin in each deal, which is played twice."""
    return rng.binomial(2, expected_score(loss(second) - loss(first)), deals).astype(np.float64) - 1


def place(point: Point) -> Floats:
    return np.array(list(values_at(RANGES, point).values()))


def search(loss: Loss, rng: Generator) -> tuple[Model, int]:
    """The rounds of `arena tune`, which keeps a share of the matches for its duel."""
    comparisons: list[Comparison] = []
    model, played, budget = None, 0, int(SEARCH_SHARE * MATCHES)
    while matches := round_matches(played, budget - played):
        pairs = ring(choose_candidates(RANGES, model, matches, rng))
        for first, second in pairs:
            margins = play(loss, place(first), place(second), matches // len(pairs) // 2, rng)
            comparisons.append(Comparison(first, second, np.outer(margins, [1, 0])))
        model, played = Model(RANGES, leads_of(comparisons, Measure.WINS)), played + matches
    assert model
    return model, len(comparisons)


def quadratic(loss: Loss, rng: Generator) -> tuple[Floats, int]:
    model, candidates = search(loss, rng)
    return place(model.best()[0]), candidates


def spsa(steps: int, loss: Loss, rng: Generator) -> tuple[Floats, int]:
    """With Spall's exponents, and the mean of the second half of its path."""
    path = [UNTUNED]
    for step in range(1, steps + 1):
        size = 0.2 * (steps / step) ** 0.101
        rate = SPSA_RATE / steps * (1.1 * steps / (step + 0.1 * steps)) ** 0.602
        signs = rng.choice([-1, 1], PARAMETERS)
        up, down = (np.clip(path[-1] + way * size * signs, 0, 1) for way in (1, -1))
        margin = play(loss, up, down, MATCHES // steps // 2, rng).mean()
        path.append(np.clip(path[-1] + rate * margin * signs / size, 0, 1))
    return np.mean(path[steps // 2 :], axis=0), 2 * steps


def optuna(sampler: str, trials: int, loss: Loss, rng: Generator) -> tuple[Floats, int]:
    """Each trial plays the untuned bot, and the best trial is chosen."""
    library = import_module("optuna")
    library.logging.set_verbosity(library.logging.ERROR)
    made = getattr(library.samplers, sampler)(seed=int(rng.integers(1 << 31)))
    study = library.create_study(direction="maximize", sampler=made)
    for _ in range(trials):
        trial = study.ask()
        values = np.array([trial.suggest_float(each.key, 0, 1) for each in RANGES])
        study.tell(trial, play(loss, values, UNTUNED, MATCHES // trials // 2, rng).mean())
    return np.array([study.best_params[each.key] for each in RANGES]), trials


def false_gains(duels: int) -> float:
    """How often a gain is claimed if no parameter matters. The search has no say in that."""
    rng, deals, claims = np.random.default_rng(0), round((1 - SEARCH_SHARE) * MATCHES / 2), 0
    for counts in rng.multinomial(deals, [0.25, 0.5, 0.25], duels).tolist():
        test = SPRT(0, 20)
        for result, count in zip((0, 0.5, 1), counts, strict=True):
            test.add(result, count)
        claims += is_gain(test)
    return claims / duels


def false_effects(runs: int) -> float:
    """The share of the parameters that are said to matter, if none does."""
    models = (search(lambda values: 0, np.random.default_rng(run))[0] for run in range(runs))
    effects = [effect for model in models for effect in model.effects(model.best()[0])]
    return sum(effect.matters for effect in effects) / len(effects)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="only check that it runs")
    runs = 1 if parser.parse_args().quick else 20
    methods: dict[str, Method] = {
        "local quadratic": quadratic,
        "SPSA, 24 steps": partial(spsa, 24),
        "SPSA, 500 steps": partial(spsa, 500),
    }
    if find_spec("optuna"):
        methods["Optuna TPE (its default), 48 trials"] = partial(optuna, "TPESampler", 48)
        methods["Optuna CMA-ES, 48 trials"] = partial(optuna, "CmaEsSampler", 48)
    else:
        print("optuna is not installed, so it is left out. See benchmarks/peers-ratings.txt.")
    rows = []
    for name, method in methods.items():
        losses = np.empty((len(SHAPES), runs))
        for row, run in np.ndindex(losses.shape):
            rng = np.random.default_rng([row, run])
            loss = surface(list(SHAPES.values())[row], rng)
            choice, candidates = method(loss, rng)
            losses[row, run] = loss(choice)
        means = (f"{mean:.1f}" for mean in losses.mean(axis=1))
        rows.append([name, str(candidates), *means, f"{np.mean(losses <= 10):.0%}"])
    print(f"Mean Elo below the optimum, in {runs} runs of {MATCHES:,} matches on each shape.\n")
    headers = ["method", "candidates", *SHAPES, "within 10"]
    print(tabulate(rows, headers, "github", disable_numparse=True))
    print(
        f"\nIf no parameter matters, it claims a gain in {false_gains(100 * runs):.1%} of "
        f"{100 * runs:,} duels, and an effect for {false_effects(runs):.1%} of the parameters."
    )


if __name__ == "__main__":
    main()
