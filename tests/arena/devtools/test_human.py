"""A person who holds several seats is told the match once."""

from bots.simulate import Simulation
from engine.transcript import narrate_events
from tests.support.command import arena


def test_a_person_in_two_seats_is_greeted_once_and_told_each_event_once():
    board, simulation = "dice:rerolls=5", Simulation("dice:rerolls=5")
    turn = simulation.reset(1)
    while turn is not None:
        turn = simulation.step(turn.random_answer() if turn.seat.number % 2 else 0)
    events = list(narrate_events(simulation._match.state))

    shown = arena("match", board, "human", "random", "--seed", 1, input="1\n" * 500).stdout
    assert shown.count("Type q to give up") == shown.count("You play seats 0 and 2.") == 1
    lines = [line.rpartition("type a number: ")[2] for line in shown.splitlines()]
    assert [line for line in lines if line in events] == events


def test_a_person_in_every_seat_is_still_told_the_secrets_of_each():
    shown = arena("match", "departed:max_turns=8", "human", "--seed", 1, input="1\n" * 500).stdout
    assert "forfeited" not in shown
    assert shown.count("begins turn 1.") == 1
    for seat in range(5):
        assert shown.count(f"Seat {seat} sees its card 0") == 1


def test_a_person_in_one_seat_is_told_its_role():
    shown = arena("match", "higgins", "human", "random", input="q").stdout
    assert shown.startswith("You are seat 0 (inspector). Type q to give up.")
