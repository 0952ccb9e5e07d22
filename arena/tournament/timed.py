"""Plays a round robin that must end on time, however often it is interrupted and resumed."""

import logging
import time
from collections.abc import Sequence

from arena.config.units import format_duration
from arena.tournament.entrants import BoardPlan
from arena.tournament.run import TournamentRun

logger = logging.getLogger(__name__)


def play_in_time(
    run: TournamentRun,
    boards: Sequence[tuple[BoardPlan, Sequence[str]]],
    seconds: float,
    deadline: float,
) -> None:
    """`seconds` is the whole time, which is used up at the monotonic time `deadline`."""
    from arena.schedules.timed import Timed  # It imports SciPy, which is slow to load.

    def time_used() -> float:
        return 1 - (deadline - time.monotonic()) / seconds

    schedules = [
        Timed(plan.board, field, plan.matches, time_used, run.stopped_bots)
        for plan, field in boards
    ]
    run.play_round([schedule.opening(run.store) for schedule in schedules])
    if (late := time.monotonic() - deadline) > 0:
        logger.warning(
            "The time was up %s ago, but every bot needed enough matches for a rank.",
            format_duration(late),
        )
    run.stop_at(deadline)
    run.play(schedules)
