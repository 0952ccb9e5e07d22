"""The throws that settle who starts."""

from engine.games.rolloff import RollOff


def test_the_highest_throw_wins_once_all_have_thrown():
    rolloff = RollOff(3)
    assert [rolloff.record(throw) for throw in (2, 6, 4)] == [None, None, 6]
    assert rolloff.seat == 1


def test_only_those_tied_for_highest_throw_again_and_earlier_throws_are_forgotten():
    rolloff, throwers = RollOff(4), []
    for throw in (5, 3, 5, 5, 2, 1, 2, 1):
        throwers.append(rolloff.seat)
        assert rolloff.record(throw) is None
    assert throwers == [0, 1, 2, 3, 0, 2, 3, 0]
    assert (rolloff.record(2), rolloff.seat) == (2, 3)
