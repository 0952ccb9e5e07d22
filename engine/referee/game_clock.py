"""A clock such as 10+0.1. It runs while a bot computes or sleeps, and not while it has no core."""

from collections.abc import Callable, Sequence

from copsarena.v1.referee_pb2 import Decision
from engine.game import Game
from engine.referee.clock import MAX_DELAY, SLEEP_GRACE, TICK, Clock, ClockControl
from engine.referee.process import Process

_FIRST_TICK = 0.005
_MOVES_TO_PLAN_FOR = 25


class GameClock:
    """One seat's time in a match, in seconds."""

    def __init__(self, control: ClockControl) -> None:
        self._increment = control.increment
        self._balance = control.time_bank
        self._slept = 0.0

    @property
    def left(self) -> float:
        return max(self._balance, 0.0)

    @property
    def left_ms(self) -> int:
        return int(self.left * 1000)

    def allowance(self, slept: float) -> float:
        """The most that a decision may be charged, if it has slept so long.

        A bot that has just answered may be found asleep, so a little sleep never loses a match.
        """
        return self._balance + min(self._slept + slept, SLEEP_GRACE)

    def press(self, charged: float, slept: float) -> None:
        self._balance += self._increment - charged
        self._slept += slept


def tell_clocks(
    decision: Decision, game: Game, seat: int, left_ms: Sequence[int], control: ClockControl
) -> None:
    """Fills in the times of the seat's decision. `left_ms` is what each seat has left."""
    own, increment = left_ms[seat], round(control.increment * 1000)
    if game.hides_something:  # Another seat's clock would show how often it has been asked.
        left_ms = [GameClock(control).left_ms] * len(left_ms)
    decision.clocks_ms[:] = left_ms
    decision.clocks_ms[seat], decision.increment_ms = own, increment
    # This is what a bot that plans no further may spend.
    decision.time_limit_ms = max(min(own // _MOVES_TO_PLAN_FOR + increment // 2, own // 2), 1)
    decision.time_bank_ms = max(own - decision.time_limit_ms, 0)


class DecisionClock(Clock):
    """Times one decision under a game clock. `limit` is only a margin for the network."""

    def __init__(
        self,
        limit: float,
        game_clock: GameClock,
        process: Process | None,
        now: Callable[[], float],
        max_delay: float = MAX_DELAY,
    ) -> None:
        super().__init__(limit, 0.0, process, now, max_delay)
        self._game_clock = game_clock
        self._charged = 0.0

    def interval(self) -> float:
        return min(max(self._elapsed / 4, _FIRST_TICK), TICK)

    def tick(self) -> None:
        waited = self.interval()
        self.elapsed()
        if self._process and not self._process.is_runnable():
            self._slept += waited

    def overtime(self) -> float:
        if self._process is None:
            self._charged = super().overtime()
        else:
            self._charged = min(self._wall_time(), self._cpu_used() + self._slept)
        return self._charged

    def delay(self) -> float:
        # Measuring a bot is slow, and a short wait holds up nobody.
        return super().delay() if self._process and self.elapsed() > TICK else 0.0

    def has_run_out(self) -> bool:
        allowance = self._game_clock.allowance(self._slept)
        if self._wall_time() <= allowance:
            return False
        return self.overtime() > allowance or self.delay() > self._max_delay

    def press(self) -> None:
        """Charges the game clock what `overtime` last returned."""
        self._game_clock.press(self._charged, self._slept)

    def _wall_time(self) -> float:
        return self._now() - self._began
