import pytest

from engine.referee.clock import TICK, Clock, hard_limit


class World:
    """A clock and a process whose time passes only when it is told to."""

    def __init__(self):
        self.wall, self.cpu, self.runnable = 100.0, 7.0, True
        self.thorough_reads = 0

    def now(self):
        return self.wall

    def cpu_time(self, *, thorough=False):
        self.thorough_reads += thorough
        return self.cpu

    def is_runnable(self):
        return self.runnable

    def spend(self, wall, cpu):
        self.wall += wall
        self.cpu += cpu


@pytest.fixture
def world():
    return World()


def test_a_bot_that_is_on_time_by_the_wall_is_not_looked_into(world):
    clock = Clock(1, 0, world, world.now)
    world.spend(wall=0.9, cpu=5)
    assert not clock.has_run_out()
    assert world.thorough_reads == 0


def test_a_bot_that_was_kept_off_the_cpu_is_not_charged(world):
    clock = Clock(1, 0, world, world.now)
    world.spend(wall=8, cpu=0.9)
    assert (clock.overtime(), clock.has_run_out()) == (0, False)


def test_cpu_beyond_the_limit_draws_on_the_bank_until_that_is_spent(world):
    clock = Clock(1, 2, world, world.now)
    world.spend(wall=6, cpu=2.5)
    assert (clock.overtime(), clock.has_run_out()) == (1.5, False)
    world.spend(wall=1, cpu=0.6)
    assert clock.has_run_out()


def test_threads_are_charged_no_more_than_the_wall_time(world):
    clock = Clock(1, 2, world, world.now)
    world.spend(wall=1.5, cpu=6)
    assert clock.overtime() == 0.5


def test_a_sleeping_bot_runs_out_soon_after_its_limit(world):
    clock = Clock(1, 0, world, world.now)
    world.spend(wall=1, cpu=0)
    world.runnable = False
    while not clock.has_run_out():
        world.spend(wall=TICK, cpu=0)
        clock.tick()
    assert 1.2 < clock.elapsed() < 1.3


def test_a_stall_of_the_referee_is_not_taken_for_sleep(world):
    clock = Clock(1, 0, world, world.now)
    world.runnable = False
    world.spend(wall=9, cpu=0)
    clock.tick()
    assert not clock.has_run_out()


def test_even_a_starved_bot_runs_out_at_the_backstop(world):
    clock = Clock(1, 2, world, world.now)
    world.spend(wall=hard_limit(3) + 1, cpu=0)
    assert clock.has_run_out()


def test_a_remote_bot_has_only_the_wall_clock(world):
    clock = Clock(1, 2, None, world.now)
    world.spend(wall=2.5, cpu=0)
    assert (clock.overtime(), clock.has_run_out()) == (1.5, False)
    world.spend(wall=1, cpu=0)
    assert clock.has_run_out()
