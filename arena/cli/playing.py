"""What `run`, `duel` and `final` show around their matches."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count, pairwise
from pathlib import Path

from arena.cli.console import format_command, info
from arena.cli.faults import summarise_faults
from arena.cli.progress import ProgressBar
from arena.config.tournament import ScheduleName
from arena.config.units import format_duration
from arena.dispatch.dispatcher import RunStats
from arena.report.text.bracket_text import bracket_text
from arena.schedules.bracket import read_bracket
from arena.store.draws import read_draws
from arena.store.reader import read
from arena.store.settings import SettingsMismatch
from arena.tournament.play import TournamentOutcome, TournamentPlan, play_tournament
from engine.errors import BadInput
from leaderboards.output.words import counted

INTERRUPTED = 130


@contextmanager
def suggest_new_folder(out: Path) -> Iterator[None]:
    """When the folder has other settings, adds the commands that would work to the error."""
    try:
        yield
    except SettingsMismatch as error:
        folder = out if out.name else out.resolve()
        others = (folder.with_name(f"{folder.name}-{number}") for number in count(2))
        free = next(other for other in others if not other.exists())
        elsewhere = format_command(*_without_out(sys.argv[1:]), "--out", free)
        raise BadInput(
            f"{error} Results from different settings can't be mixed.\n"
            f"Play into another folder:   {elsewhere}\n"
            f"Or rename the old one:      {format_command(*sys.argv[1:], '--fresh')}"
        ) from None


@contextmanager
def showing_progress() -> Iterator[ProgressBar]:
    """After Ctrl-C, it says how to resume and exits."""
    try:
        with ProgressBar() as progress:
            yield progress
    except KeyboardInterrupt:
        again = format_command(*(argument for argument in sys.argv[1:] if argument != "--fresh"))
        info(f"Stopped. The stored matches are safe. Resume with: {again}")
        sys.exit(INTERRUPTED)


def play_and_show(plan: TournamentPlan, fresh: bool) -> TournamentOutcome:
    """Plays what is missing, and prints the leaderboards or the brackets."""
    with showing_progress() as progress:
        outcome = play_tournament(plan, progress, fresh=fresh)
    show_outcome(plan, outcome)
    return outcome


def show_outcome(plan: TournamentPlan, outcome: TournamentOutcome) -> None:
    folder = plan.config.out
    boards = [board_plan.board.name for board_plan in plan.boards]
    if plan.config.schedule.has_bracket:
        show_brackets(folder, boards, plan.config.schedule)
        info(format_throughput(outcome.stats))
    else:
        total = counted(_print_leaderboards(folder, boards), "rated match", "rated matches")
        show_faults(folder)
        info(f'{format_throughput(outcome.stats)} "{folder}" holds {total} of these boards.')
    if outcome.is_out_of_time and outcome.stats.matches:
        info("The time is up. Run the same command again to resume.")
    elif outcome.is_out_of_time:
        info("The time ran out before the first matches were stored. Raise --max-time.")


def show_brackets(folder: Path, boards: Sequence[str], schedule: ScheduleName) -> None:
    with read(folder) as store:
        brackets = [
            read_bracket(store, draw)
            for draw in read_draws(store)
            if draw.board in boards and draw.schedule is schedule
        ]
    for bracket in brackets:
        print(bracket_text(bracket), end="\n\n", flush=True)
    if any(bracket.is_hidden for bracket in brackets):
        info(f"Reveal the next stage with: {format_command('bracket', folder, '--reveal', 'next')}")
    else:
        show_faults(folder)


def show_faults(folder: Path) -> None:
    with read(folder) as store:
        for line in summarise_faults(store):
            info(line)


def format_throughput(stats: RunStats) -> str:
    if not stats.matches:
        return "No match was played."
    played = counted(stats.matches, "match", "matches")
    matches, decisions = stats.matches / stats.seconds, stats.decisions / stats.seconds
    return (
        f"Played {played} in {format_duration(stats.seconds)}: "
        f"{matches:,.1f} matches and {decisions:,.0f} decisions a second."
    )


def _print_leaderboards(folder: Path, boards: Sequence[str]) -> int:
    """Returns how many matches they rate."""
    from arena.api import open_results
    from leaderboards.output.tables import render

    leaderboards = list(map(open_results(folder).leaderboard, boards))
    print(render(leaderboards, "table"), flush=True)
    info()
    return sum(leaderboard.matches for leaderboard in leaderboards)


def _without_out(arguments: list[str]) -> list[str]:
    return [
        argument
        for before, argument in pairwise(["", *arguments])
        if before != "--out" and argument.partition("=")[0] != "--out"
    ]
