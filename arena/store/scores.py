"""Reads the scores of many matches at once."""

from collections.abc import Sequence

import numpy as np

from arena.lineups import Lineup
from arena.store.reader import ResultsReader
from arena.store.records import FLOAT_SCORE, NO_SCORE
from leaderboards.rating.results import Floats, Ints


def read_scores(
    store: ResultsReader,
    lineups: Sequence[Lineup],
    lineup: Ints,
    counter: Ints,
    rotation: Ints,
    fields: Ints,
) -> Floats | None:
    """Returns a row of scores for each match, or None unless every match has scores.

    `lineup` indexes `lineups`, and the matches are sorted by it, by counter and by rotation.
    `fields` has a row for each match, with the score fields of its seat records.
    """
    if not len(fields) or (fields[:, 0] == NO_SCORE).any():
        return None
    scores = fields.astype(np.float64)
    missing = np.flatnonzero(fields[:, 0] == FLOAT_SCORE)
    numbers, starts = np.unique(lineup[missing], return_index=True)
    for number, rows in zip(numbers, np.split(missing, starts)[1:], strict=True):
        rotations = lineups[number].rotations
        found, packed = store.sql.execute(
            "SELECT group_concat(counter * ? + rotation), group_concat(hex(scores), '')"
            " FROM matches WHERE lineup = ? AND scores IS NOT NULL",
            [rotations, lineups[number].id],
        ).fetchone()
        stored = np.fromstring(found or "", np.int64, sep=",")
        wanted = counter[rows] * rotations + rotation[rows]
        _, source, target = np.intersect1d(stored, wanted, assume_unique=True, return_indices=True)
        floats = np.frombuffer(bytes.fromhex(packed or ""), "<f8").reshape(-1, fields.shape[1])
        scores[rows[target]] = floats[source]
    return scores
