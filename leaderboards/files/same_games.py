"""Weights down the matches that a file marks as the same game."""

from dataclasses import replace

import numpy as np

from leaderboards.rating.outcomes import combine, examples, number, number_multisets, run_starts
from leaderboards.rating.repeats import NEGLIGIBLE, Repeats
from leaderboards.rating.results import BoardResults, Flags, Ints


def with_repeats(results: BoardResults, game: Ints, is_marked: Flags) -> BoardResults:
    """Marked seats that have the same `game` were in the same game, if their bots are the same."""
    if not is_marked.any():
        return results
    match = number(results.match)
    # These rows hold each bot of each match once, in the order of the matches.
    order = np.unique(combine((match, results.player)), return_index=True)[1]
    starts = np.flatnonzero(run_starts(match[order]))
    lineup = number_multisets(results.player[order], starts, np.bincount(match[order]))

    row, has_fault = order[starts], np.bincount(match, results.fault) > 0
    is_alone = has_fault | ~is_marked[row]
    same = number(combine((lineup, np.where(is_alone, -1 - row, game[row]))))
    times, lineup_of_game = np.bincount(same), lineup[examples(same)]
    matches, faults = np.bincount(lineup), np.bincount(lineup, has_fault)
    distinct, squares = np.bincount(lineup_of_game) - faults, np.bincount(lineup_of_game, times**2)

    weights, found, example = np.ones((len(matches), 2)), [], examples(lineup)
    bounds = np.append(starts, len(order))
    for each in np.flatnonzero(matches / squares <= NEGLIGIBLE):
        repeats = Repeats(*(int(count[each]) for count in (matches, faults, distinct, squares)))
        weights[each] = repeats.weight, repeats.fault_weight
        seats = order[bounds[example[each]] : bounds[example[each] + 1]]
        found.append((results.player[seats].tolist(), repeats))
    return replace(results, weight=weights[lineup, has_fault.astype(int)][match], repeats=found)
