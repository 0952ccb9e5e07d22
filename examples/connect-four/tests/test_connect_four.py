import pytest
from connect_four import GAME

from bots.simulate import Simulation
from engine.conformance import check


def after(columns):
    simulation = Simulation("connect-four")
    turn = simulation.reset(0)
    for column in columns:
        turn = simulation.step(GAME.types.Action(column=int(column)))
    return turn, simulation.outcome


def test_the_game_passes_the_conformance_kit():
    assert check(GAME, matches=20) is None


@pytest.mark.parametrize(
    ("columns", "ranks"),
    [
        pytest.param("0101010", (1, 2), id="up"),
        pytest.param("03040516", (2, 1), id="across"),
        pytest.param("01122323353", (1, 2), id="rising"),
        pytest.param("65544343313", (1, 2), id="falling"),
    ],
)
def test_four_in_a_line_wins(columns, ranks):
    assert after(columns)[1].ranks == ranks


def test_a_line_does_not_run_from_the_top_of_one_column_into_the_next():
    turn, outcome = after("10606005050")
    top_of_first_and_foot_of_second = 0b1_0111000
    assert turn.view.red % 2**8 == top_of_first_and_foot_of_second
    assert outcome is None


def test_a_full_column_is_no_option():
    turn, _ = after("333333")
    assert [option.column for option in turn.options] == [0, 1, 2, 4, 5, 6]


def test_a_full_grid_with_no_line_is_a_draw():
    _, outcome = after("5513505203440455233003244341606666222116")  # The last two are forced.
    assert (outcome.ranks, outcome.turns) == ((1, 1), 42)


def test_a_person_reads_the_columns_from_one():
    turn, _ = after("0")
    words, setup = GAME.narrator, turn.seat.setup
    assert words.event(setup, turn.events[-1]) == "Red drops a disc in column 1."
    assert words.action(setup, turn.options[0]) == "column 1"
    assert words.view(setup, turn.view).splitlines()[-2:] == ["R . . . . . .", "1 2 3 4 5 6 7"]


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ("03040516", "Yellow wins with four in a line."),
        ("5513505203440455233003244341606666222116", "It is a draw, because the grid is full."),
    ],
)
def test_the_narrator_says_why_the_match_ended(columns, words):
    simulation = Simulation("connect-four")
    setup = simulation.reset(0).seat.setup
    for column in columns:
        simulation.step(GAME.types.Action(column=int(column)))
    assert GAME.narrator.ending(setup, simulation.reveal()) == words
