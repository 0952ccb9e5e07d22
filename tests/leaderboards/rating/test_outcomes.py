import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from leaderboards.rating.outcomes import combine, merge


def test_matches_that_differ_only_in_the_order_of_their_seats_are_merged(results):
    outcomes = merge(results("a+b > c = d", "b+a > d = c", "a+c > b = d", "a+b > c > d"))
    first, second, *others = outcomes.match_outcome
    assert first == second
    assert len({first, *others}) == 3


def test_two_sides_of_one_bot_are_not_one_side_of_two_seats(results):
    assert len(merge(results("b > a = a", "b > a+a")).count) == 2


ANY_ID = st.integers(-(2**63), 2**63 - 1) | st.integers(-2, 2)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(ANY_ID, ANY_ID, ANY_ID), min_size=1, max_size=8))
def test_combined_keys_compare_as_their_rows_do_whatever_the_ids(rows):
    keys = combine(np.array(rows, dtype=np.int64).T).tolist()
    assert [[a < b for a in keys] for b in keys] == [[a < b for a in rows] for b in rows]
