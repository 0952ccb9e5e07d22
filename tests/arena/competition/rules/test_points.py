from dataclasses import replace

import pytest

from arena.competition.finals.standings_text import as_csv, as_table
from arena.competition.rules.finals import final_terms
from arena.competition.rules.points import RoundResults, award_points
from arena.competition.rules.rounds import rounds_in_file
from arena.config.competition import Competition
from arena.store.columns import rate_board, read_columns
from arena.store.reader import read
from leaderboards.rating.notes import NO_DECISIONS
from leaderboards.rating.scale import Bound
from tests.support.course import table
from tests.support.reports import fill, package

BOTS = {team: package(team, team) for team in ("owls", "larks", "rooks")}


@pytest.fixture(scope="module")
def board(tmp_path_factory):
    with read(fill(tmp_path_factory.mktemp("final"), ["abcs"], BOTS.values(), 3)) as store:
        return rate_board(store, read_columns(store, "abcs"))


def standings(board, **keys):
    (round,) = rounds_in_file(Competition(games=["abcs"], **keys))
    return award_points(final_terms(round), RoundResults(BOTS, {"abcs": board}, ())).standings


def test_points_go_by_expected_rank_unless_the_file_says_rank(board):
    for placing in standings(board).placings:
        expected = placing.figures["abcs"]["expected rank"]
        assert 1 < expected < 3
        assert placing.points == pytest.approx(100 * (3 - expected + 1) / 3)
    for placing in standings(board, points="rank", weights={"abcs": 3}).placings:
        assert placing.points == pytest.approx(100 * (3 - placing.ranks["abcs"] + 1))


def test_a_zero_score_is_shown_as_a_bound_and_not_an_interval(board):
    last = replace(board.rows[-1], bound=Bound.UPPER)
    result = standings(replace(board, rows=[*board.rows[:-1], last]))
    text, rows = as_table(result), table(as_csv(result))
    assert (text.count(" to "), text.count(" (≤") - text.count("(≤)")) == (2, 1)
    assert sum(not row["abcs low"] for row in rows) == 1
    assert all(row["abcs high"] for row in rows)


def test_a_board_with_no_decisions_says_why_it_gives_no_points(board):
    result = standings(replace(board, rows=[], notes=[NO_DECISIONS]))
    assert ([each.points for each in result.placings], result.winners) == ([0, 0, 0], [])
    assert f"abcs gives no points. {NO_DECISIONS}" in as_table(result)


@pytest.mark.parametrize("rule", [{}, {"points": "rank"}])
def test_a_team_with_too_few_results_gets_the_points_of_the_last_place(board, rule):
    best = replace(board.rows[0], rank=None, provisional=True)
    result = standings(replace(board, rows=[best, *board.rows[1:]]), **rule)
    last = result.placings[-1]
    assert (last.team, last.points) == (best.bot, pytest.approx(100 / 3))
    assert "(too few results)" in as_table(result)
