import pytest

from engine.referee.clock import ClockControl
from engine.referee.game_clock import DecisionClock, GameClock
from tests.engine.referee.test_clock import World


def decide(game_clock, wall, cpu, *, asleep=False):
    """Returns whether the decision was in time."""
    world = World()
    world.runnable = not asleep
    clock = DecisionClock(0, game_clock, world, world.now)
    world.spend(clock, wall, cpu)
    in_time = not clock.has_run_out()
    clock.overtime()
    clock.press()
    return in_time


@pytest.fixture
def clock():
    return GameClock(ClockControl(time_bank=1, increment=0.1))


def test_thinking_is_charged_and_the_increment_is_added_afterwards(clock):
    assert decide(clock, wall=0.5, cpu=0.5)
    assert clock.left == pytest.approx(0.6)
    assert not decide(clock, wall=0.65, cpu=0.65)


def test_waiting_for_a_core_is_not_charged(clock):
    assert decide(clock, wall=5, cpu=0.2)
    assert clock.left == pytest.approx(0.9)


def test_many_threads_are_charged_no_more_than_the_wall_time(clock):
    assert decide(clock, wall=0.3, cpu=2)
    assert clock.left == pytest.approx(0.8)


def test_sleep_is_charged_but_its_first_quarter_of_a_second_loses_no_match(clock):
    assert decide(clock, wall=0.6, cpu=0, asleep=True)
    assert clock.left == pytest.approx(0.5)
    assert decide(clock, wall=0.7, cpu=0, asleep=True)
    assert clock.left == 0
    assert not decide(clock, wall=0.2, cpu=0, asleep=True)


def test_a_bot_cannot_wait_for_a_core_for_ever(clock):
    assert not decide(clock, wall=70, cpu=0.1)


def test_a_remote_bot_is_charged_the_wall_time_less_its_margin(clock):
    world = World()
    remote = DecisionClock(0.2, clock, None, world.now)
    world.spend(remote, wall=0.5, cpu=0)
    assert (remote.has_run_out(), remote.overtime()) == (False, pytest.approx(0.3))
    world.spend(remote, wall=0.8, cpu=0)
    assert remote.has_run_out()
