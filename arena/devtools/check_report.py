"""Formats the result of `arena check`."""

from collections.abc import Iterator

from tabulate import tabulate

from arena.config.settings import WorkerSettings
from arena.config.units import format_duration, format_size
from arena.devtools.check import CheckResult
from arena.packages.version import BotVersion
from arena.report.text.faults import describe_fault
from engine.referee.clock import ClockControl

_LOG_LINES = 60


def format_check(
    check_result: CheckResult, package: BotVersion, worker_settings: WorkerSettings
) -> Iterator[str]:
    name, limits = package.name, worker_settings.limits
    if check_result.problem:
        yield from check_result.log.splitlines()[-_LOG_LINES:]
        yield f"Failed: {name} {check_result.problem.rstrip('.')}."
        return
    rows = [
        [
            result.board,
            ", ".join(sorted(result.roles)),
            result.matches,
            result.decisions,
            format_duration(result.slowest) if result.decisions else "",
            len(result.faults),
        ]
        for result in check_result.boards
    ]
    yield f"{name}, version {package.version}\n"
    yield tabulate(rows, ["board", "roles", "matches", "decisions", "slowest move", "faults"])
    slowest = max(result.slowest for result in check_result.boards)
    memory = worker_settings.hosting.memory_for(package.manifest.memory)
    differing = ", ".join(
        result.board.name for result in check_result.boards if not result.reproducible
    )
    faults = [case for result in check_result.boards for case in result.faults]
    advice = "Take randomness only from the decision's seed, and rebuild any memory from the events"
    proof = ", through a restart in mid-match too"
    if package.manifest.protocol == "text":
        advice, proof = "A text bot is sent no seed, so give its randomness a fixed one", ""
    if package.manifest.is_engine:
        advice, proof = "That is usual if time limits its search, and not nodes, depth or level", ""
    reproducible = (
        f"no: in {differing} it gave different answers to the same decisions. {advice}."
        if differing
        else "not known until its faults are fixed"
        if faults
        else f"yes{proof}"
    )
    has_clock = isinstance(limits, ClockControl)
    allowed = f"on a clock of {limits}" if has_clock else f"of {limits.move_time:g} s"
    facts = [
        ["build", format_duration(check_result.build_seconds)],
        ["start-up", f"{format_duration(check_result.start_seconds)} of {limits.start_time:g} s"],
        ["slowest move", f"{format_duration(slowest)} {allowed}"],
        ["peak memory", f"{format_size(check_result.peak_memory)} of {format_size(memory)}"],
        ["reproducible", reproducible],
    ]
    yield f"\n{tabulate(facts, tablefmt='plain', maxcolwidths=[None, 80])}\n"
    # Faults with the same kind and log probably have the same cause.
    distinct = {(case.fault.kind, case.fault.log[-200:]): case for case in reversed(faults)}
    for case in list(reversed(distinct.values()))[:5]:
        yield (describe_fault(name, f"in {case.replay.board}", case.fault, case.replay) + "\n")
    played = sum(result.matches for result in check_result.boards)
    if failed := sum(len(result.game_faults) for result in check_result.boards):
        yield f"The game's own rules failed in {failed} of the matches, so those don't count."
    if faults:
        yield f"Failed: {name} faulted in {len(faults)} of {played} matches."
    elif not any(result.decisions for result in check_result.boards):
        yield f"Passed: {name} started, but these boards gave it no decision to make."
    elif cut_short := sum(result.cut_short for result in check_result.boards):
        yield (
            f"Passed: {name} played {played} matches with no fault. It played "
            f"{played - cut_short} of them to the end, with at least one in each role. "
            "Random play finished the others, to save time."
        )
    else:
        yield f"Passed: {name} played {played} matches with no fault."
