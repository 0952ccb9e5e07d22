import pytest

from engine.referee.clock import MAX_DELAY, TICK, Clock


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

    def spend(self, clock, wall, cpu):
        """Passes the time in the steps in which the referee waits."""
        while wall > 1e-9:
            step = min(clock.interval(), wall)
            used = cpu * step / wall
            self.wall, self.cpu = self.wall + step, self.cpu + used
            wall, cpu = wall - step, cpu - used
            clock.tick()


@pytest.fixture
def world():
    return World()


def test_a_bot_that_is_on_time_by_the_wall_is_not_looked_into(world):
    clock = Clock(1, 0, world, world.now)
    world.spend(clock, wall=0.9, cpu=5)
    assert not clock.has_run_out()
    assert world.thorough_reads == 0


def test_a_bot_that_was_kept_off_the_cpu_is_not_charged(world):
    clock = Clock(1, 0, world, world.now)
    world.spend(clock, wall=8, cpu=0.9)
    assert (clock.overtime(), clock.has_run_out()) == (0, False)


def test_cpu_beyond_the_limit_draws_on_the_bank_until_that_is_spent(world):
    clock = Clock(1, 2, world, world.now)
    world.spend(clock, wall=6, cpu=2.5)
    assert (clock.overtime(), clock.has_run_out()) == (pytest.approx(1.5), False)
    world.spend(clock, wall=1, cpu=0.6)
    assert clock.has_run_out()


def test_threads_are_charged_no_more_than_the_wall_time(world):
    clock = Clock(1, 2, world, world.now)
    world.spend(clock, wall=1.5, cpu=6)
    assert clock.overtime() == pytest.approx(0.5)


def test_a_sleeping_bot_runs_out_soon_after_its_limit(world):
    clock = Clock(1, 0, world, world.now)
    world.spend(clock, wall=1, cpu=0)
    world.runnable = False
    while not clock.has_run_out():
        world.spend(clock, wall=TICK, cpu=0)
    assert 1.2 < clock.elapsed() < 1.3


@pytest.mark.parametrize("is_local", [True, False])
def test_time_for_which_the_referee_was_stopped_is_not_charged(world, is_local):
    clock = Clock(1, 0, world if is_local else None, world.now)
    world.runnable = False
    world.wall += 3600
    clock.tick()
    assert not clock.has_run_out()


def test_cpu_time_counts_even_while_the_referee_is_stopped(world):
    clock = Clock(1, 0, world, world.now)
    world.wall += 5
    world.cpu += 5
    assert clock.overtime() == 4


def test_a_bot_that_gets_a_tenth_of_a_core_causes_no_delay(world):
    clock = Clock(1, 0, world, world.now, max_delay=0)
    world.spend(clock, wall=9.9, cpu=0.99)
    assert not clock.has_run_out()


def test_a_bot_that_never_gets_a_core_runs_out_in_the_end(world):
    clock = Clock(1, 2, world, world.now)
    world.spend(clock, wall=MAX_DELAY, cpu=0)
    assert not clock.has_run_out()
    world.spend(clock, wall=2, cpu=0)
    assert clock.has_run_out()


def test_a_remote_bot_has_only_the_wall_clock(world):
    clock = Clock(1, 2, None, world.now)
    world.spend(clock, wall=2.5, cpu=0)
    assert (clock.overtime(), clock.has_run_out()) == (pytest.approx(1.5), False)
    world.spend(clock, wall=1, cpu=0)
    assert clock.has_run_out()
