"""Helpers for the sparse matrices that rating uses."""

from typing import TypeAlias

import numpy as np
from scipy.sparse import csc_array, csr_array

from leaderboards.rating.results import Floats, Ints

Sparse: TypeAlias = "csr_array[np.float64, tuple[int, int]]"

_BLOCK_ROWS = 16384


def narrow(positions: Ints) -> Ints:
    """Positions or counts in 32 bits. On a large board, these are most of the memory."""
    return positions.astype(np.int32, copy=False)


def sparse(values: Floats, rows: Ints, columns: Ints, shape: tuple[int, int]) -> Sparse:
    """A matrix from its entries. Those at one position add up."""
    position = narrow(rows), narrow(columns)
    return csr_array((values, position), shape=shape)


def incidence(rows: Ints, columns: Ints, width: int) -> Sparse:
    """A matrix with 1 at these positions, however often each is given."""
    matrix = sparse(np.ones(len(rows)), rows, columns, (int(rows.max()) + 1, width))
    matrix.data[:] = 1
    return matrix


def times(matrix: "Sparse | csc_array[np.float64]", vector: Floats) -> Floats:
    return np.asarray(matrix @ vector, dtype=np.float64)


def cross(left: Sparse, weights: Floats | Ints, right: Sparse) -> Floats:
    """The weighted sum of the outer products of two matrices' rows."""
    total = np.zeros((left.shape[1], right.shape[1]))
    # The product reads rows in no order, which is much faster if they fit in the processor's
    # cache. But each block must be worth the pass over `total` that it costs.
    rows = max(_BLOCK_ROWS, total.size // 8)
    for start in range(0, len(weights), rows):
        block = slice(start, start + rows)
        part = right[block]
        scaled = part.data * np.repeat(weights[block], np.diff(part.indptr))
        weighted: Sparse = csr_array((scaled, part.indices, part.indptr), shape=part.shape)
        total += (left[block].T @ weighted).toarray()
    return total
