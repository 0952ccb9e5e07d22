from itertools import count, islice

import pytest

from arena.lineups import Lineup
from arena.schedules.ladder_deals import LadderDeals
from arena.store.reader import read
from tests.support.local import play_locally

FOUR = "openspiel.connect_four"
OTHER = Lineup.of(FOUR, ["c@1", "d@1"])


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """Its one line-up has played the first two of seven openings."""
    folder = tmp_path_factory.mktemp("results")
    with read(play_locally(folder, [FOUR], ["a=random", "b=random"], 2, openings="random:1")) as it:
        yield it


@pytest.fixture
def deals():
    unused = count(100)
    return LadderDeals(FOUR, lambda wanted: list(islice(unused, wanted)))


def test_a_line_up_has_every_opening_before_the_ladder_says_that_they_ran_out(store, deals, caplog):
    """Seven groups are planned each time, so the next counter would always give one opening."""
    (lineup,) = store.lineups()

    def next_opening():
        (counter,) = deals.plan(store, {lineup: 1})[0].counters
        deals.plan(store, {Lineup.of(FOUR, [f"e@{counter}", "f@1"]): 6})
        return store.pool(FOUR).number(counter)

    assert sorted(next_opening() for _ in range(5)) == [2, 3, 4, 5, 6]
    assert "run out" not in caplog.text
    assert sorted(next_opening() for _ in range(7)) == [*range(7)]
    assert caplog.text.count("have run out: there are 7") == 1


def test_the_opening_of_a_group_that_was_dropped_comes_again(store, deals, caplog):
    deals.plan(store, {OTHER: 6})
    deals.take_back(dropped := deals.plan(store, {OTHER: 1}))
    (first,), (again,) = dropped[0].counters, deals.plan(store, {OTHER: 1})[0].counters
    assert (again > first, again % 7) == (True, first % 7)
    assert "run out" not in caplog.text
