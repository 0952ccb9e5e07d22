from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from engine import Board, Measure, Option, Scoring
from engine.catalog import parse_board
from engine.faults import with_forfeits
from engine.state import Outcome

DEPARTED = parse_board("departed")
TEAMS = ["police", "police", "police", "gang", "gang"]


def test_a_winner_that_faulted_ranks_last_as_a_side_of_its_own():
    outcome = with_forfeits(DEPARTED, Outcome(TEAMS, [1, 1, 1, 2, 2], 9), [1])
    assert outcome.ranks == [1, 3, 1, 2, 2]
    assert outcome.sides == ["police", "forfeit 1", "police", "gang", "gang"]


def test_a_fixed_side_forfeits_whole_and_keeps_its_name():
    played = Outcome(["inspector", "robbers", "robbers"], [2, 1, 1], 9)
    outcome = with_forfeits(parse_board("higgins:seats=3"), played, [2])
    assert (outcome.ranks, outcome.sides) == ([1, 2, 2], played.sides)


def test_a_fault_turns_a_draw_into_a_loss():
    played = Outcome(["inspector", "robbers"], [1, 1], 100)
    assert with_forfeits(parse_board("higgins"), played, [0]).ranks == [2, 1]


def test_a_forfeit_gets_the_lowest_score_however_well_random_play_finished_the_match():
    board = Board(replace(DEPARTED.game, scoring=Scoring(lowest=-2)), 5)
    played = Outcome(TEAMS, [1, 1, 1, 2, 2], 9, [2, 1.5, 0, -1, -2])
    assert with_forfeits(board, played, [1]).scores == [2, -2, 0, -1, -2]
    assert with_forfeits(DEPARTED, played, [1]).scores == played.scores


def test_an_option_can_choose_the_measure_of_a_board():
    game = replace(
        DEPARTED.game,
        options=(Option("rank_by", "wins", "", ("wins", "score")),),
        scoring=lambda board: Scoring(0, Measure(board.options["rank_by"])),
    )
    boards = DEPARTED, Board(game, 5), Board(game, 5, {"rank_by": "score"})
    assert [board.measure for board in boards] == [Measure.WINS, Measure.WINS, Measure.SCORE]


@settings(derandomize=True, max_examples=100)
@given(st.lists(st.integers(1, 4), min_size=4, max_size=4), st.sets(st.integers(0, 3)))
def test_forfeits_rank_below_all_others_whose_order_stays(ranks, faulted):
    played = Outcome([f"seat {seat}" for seat in range(4)], ranks, 9)
    after = with_forfeits(parse_board("corner"), played, faulted).ranks
    others = set(range(4)) - faulted
    assert all(after[one] > after[other] for one in faulted for other in others)
    assert all((ranks[a] < ranks[b]) == (after[a] < after[b]) for a in others for b in others)
