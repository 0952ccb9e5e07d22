"""A budget on a counter stops a run."""

import pytest

from tests.support.counting import costs_of_groups, play


def test_a_run_stops_within_a_group_of_its_budget_and_goes_on_only_with_more(tmp_path):
    for limit in (10, 10, 25):
        assert "The budget is spent" in play(tmp_path, "--budget", f"cost={limit}").stderr
        costs = costs_of_groups(tmp_path / "results")
        assert limit <= sum(costs) < limit + max(costs)


def test_a_resumed_run_remembers_what_postponed_groups_cost(tmp_path):
    first = play(tmp_path, "--budget", "cost=10", down=10).stderr
    costs = costs_of_groups(tmp_path / "results")
    assert "was unavailable" in first
    assert sum(costs) < 10
    (spent,) = (line for line in first.splitlines() if "The budget is spent" in line)
    assert spent in play(tmp_path, "--budget", "cost=10").stderr
    assert costs_of_groups(tmp_path / "results") == costs


def test_a_duel_stops_at_its_budget_and_weighs_all_that_it_paid_for(tmp_path):
    said = [play(tmp_path, "--budget", "cost=5", command="duel", status=4).stdout for _ in "12"]
    costs = costs_of_groups(tmp_path / "results/duels")
    assert 5 - max(costs) <= sum(costs) < 5 + max(costs)
    assert f"In the first {2 * len(costs)} matches" in said[0]
    assert said[1] == said[0]


def test_a_budget_on_a_misspelt_counter_stops_the_run_at_once(tmp_path):
    said = play(tmp_path, "--budget", "cots=1", status=2).stderr
    assert '"cots", so the budget would limit nothing. They count: cost,' in said
    assert len(costs_of_groups(tmp_path / "results")) == 1


@pytest.mark.parametrize("budget", ["5", "cost", "cost=$5", "cost=0", "cost=nan", "=5"])
def test_a_budget_needs_a_name_and_a_number(tmp_path, budget):
    assert "such as cost=2.50" in play(tmp_path, "--budget", budget, status=2).stderr
