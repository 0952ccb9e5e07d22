"""What `run` and `duel` both do around their matches: the folder, Ctrl-C and the closing rate."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count, pairwise
from pathlib import Path

from arena.cli.console import command, counted, say
from arena.cli.progress import Meter
from arena.store.writer import set_aside
from arena.tournament.config import Venue
from arena.tournament.session import Session, open_session
from arena.tournament.terms import OtherTerms
from arena.units import show_duration
from engine.errors import BadInput
from engine.game import Board

INTERRUPTED = 130


@contextmanager
def offering_a_way_out(out: Path) -> Iterator[None]:
    """Adds to a refusal of other terms the commands that would work."""
    try:
        yield
    except OtherTerms as error:
        folder = out if out.name else out.resolve()
        others = (folder.with_name(f"{folder.name}-{number}") for number in count(2))
        free = next(other for other in others if not other.exists())
        raise BadInput(
            f"{error} Unlike results are never mixed.\n"
            f"Play into another folder:   {command(*_without_out(sys.argv[1:]), '--out', free)}\n"
            f"Or set the old one aside:   {command(*sys.argv[1:], '--fresh')}"
        ) from None


def _without_out(arguments: list[str]) -> list[str]:
    return [
        argument
        for before, argument in pairwise(["", *arguments])
        if before != "--out" and argument.partition("=")[0] != "--out"
    ]


@contextmanager
def sitting(
    venue: Venue, boards: Sequence[Board], schedule: str, *, fresh: bool, max_time: float | None
) -> Iterator[tuple[Session, Meter]]:
    if fresh and (aside := set_aside(venue.out)):
        say(f'The old results are now in "{aside}".')
    try:
        with Meter() as meter, open_session(venue, boards, schedule, meter, max_time) as session:
            yield session, meter
    except KeyboardInterrupt:
        again = command(*(argument for argument in sys.argv[1:] if argument != "--fresh"))
        say(f"Stopped. Groups are rated once they are whole. Carry on with: {again}")
        sys.exit(INTERRUPTED)


def describe_rate(session: Session) -> str:
    tally, seconds = session.tally, session.seconds
    if not tally.matches:
        return "No match was played."
    return (
        f"Played {counted(tally.matches, 'match', 'matches')} in {show_duration(seconds)}: "
        f"{tally.matches / seconds:,.1f} matches and {tally.decisions / seconds:,.0f} decisions "
        "a second."
    )
