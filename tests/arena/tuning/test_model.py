"""The search on simulated matches, whose optimum is known."""

import numpy as np
import pytest

from arena.tuning.model import Lead, Model
from arena.tuning.ranges import parse_ranges
from benchmarks.tuning import SHAPES, place, search, surface


@pytest.mark.parametrize("shape", ["gentle", "steep", "coupled"])
def test_five_parameters_end_within_10_elo_of_the_best(shape):
    rng = np.random.default_rng(0)
    loss = surface(SHAPES[shape], rng)
    model, _ = search(loss, rng)
    assert loss(place(model.best()[0])) < 10


def test_only_the_parameters_that_matter_are_said_to():
    rng = np.random.default_rng(0)
    model, _ = search(surface(SHAPES["two of five matter"], rng), rng)
    effects = model.effects(model.best()[0])
    assert [effect.matters for effect in effects] == [True, True, False, False, False]


def test_the_best_point_is_not_near_a_candidate_that_could_not_play():
    ranges = parse_ranges(["depth=0..10"])
    leads = [Lead((depth + 2,), (depth,), 50, 4) for depth in (0, 2, 4)]
    assert Model(ranges, leads).best()[0] >= (8,)
    assert Model(ranges, leads, failed=[(8,)]).best()[0] == (6,)
