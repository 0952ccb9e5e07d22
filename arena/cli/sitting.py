"""What `run` and `duel` both do around their matches: the folder, Ctrl-C and the closing rate."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count, pairwise
from pathlib import Path

from arena.cli.console import format_command, info, pluralize
from arena.cli.progress import ProgressBar
from arena.config.settings import RunSettings
from arena.config.units import format_duration
from arena.store.settings import SettingsMismatch
from arena.store.writer import archive_folder
from arena.tournament.session import TournamentRun, open_run
from engine.errors import BadInput
from engine.game import Board

INTERRUPTED = 130


@contextmanager
def suggest_new_folder(out: Path) -> Iterator[None]:
    """Adds to a refusal of other terms the commands that would work."""
    try:
        yield
    except SettingsMismatch as error:
        folder = out if out.name else out.resolve()
        others = (folder.with_name(f"{folder.name}-{number}") for number in count(2))
        free = next(other for other in others if not other.exists())
        elsewhere = format_command(*_without_out(sys.argv[1:]), "--out", free)
        raise BadInput(
            f"{error} Unlike results are never mixed.\n"
            f"Play into another folder:   {elsewhere}\n"
            f"Or set the old one aside:   {format_command(*sys.argv[1:], '--fresh')}"
        ) from None


def _without_out(arguments: list[str]) -> list[str]:
    return [
        argument
        for before, argument in pairwise(["", *arguments])
        if before != "--out" and argument.partition("=")[0] != "--out"
    ]


@contextmanager
def sitting(
    settings: RunSettings,
    boards: Sequence[Board],
    schedule: str,
    *,
    fresh: bool,
    max_time: float | None,
) -> Iterator[tuple[TournamentRun, ProgressBar]]:
    if fresh and (aside := archive_folder(settings.out)):
        info(f'The old results are now in "{aside}".')
    try:
        with (
            ProgressBar() as progress,
            open_run(settings, boards, schedule, progress, max_time) as session,
        ):
            yield session, progress
    except KeyboardInterrupt:
        again = format_command(*(argument for argument in sys.argv[1:] if argument != "--fresh"))
        info(f"Stopped. Groups are rated once they are whole. Carry on with: {again}")
        sys.exit(INTERRUPTED)


def format_throughput(session: TournamentRun) -> str:
    tally, seconds = session.tally, session.seconds
    if not tally.matches:
        return "No match was played."
    return (
        f"Played {pluralize(tally.matches, 'match', 'matches')} in {format_duration(seconds)}: "
        f"{tally.matches / seconds:,.1f} matches and {tally.decisions / seconds:,.0f} decisions "
        "a second."
    )
