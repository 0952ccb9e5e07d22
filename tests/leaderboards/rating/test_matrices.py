import numpy as np
import pytest
from scipy.sparse import csr_array

from leaderboards.rating.matrices import cross


@pytest.mark.parametrize("rows", [0, 1, 40_000])
def test_cross_sums_every_row_once_however_many_there_are(rows):
    rng = np.random.default_rng(0)
    left, right = rng.integers(3, size=(rows, 4)), rng.integers(3, size=(rows, 5))
    weights = rng.integers(1, 10, size=rows)
    total = cross(csr_array(left.astype(float)), weights, csr_array(right.astype(float)))
    assert np.array_equal(total, left.T * weights @ right)
