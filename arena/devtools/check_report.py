"""Writes up a check of a bot."""

from collections.abc import Iterator

from tabulate import tabulate

from arena.config.settings import WorkerSettings
from arena.config.units import format_duration, format_size
from arena.devtools.check import CheckResult
from arena.packages.version import BotVersion
from arena.report.faults import describe_fault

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
            each.board,
            ", ".join(sorted(each.roles)),
            each.matches,
            each.decisions,
            format_duration(each.slowest) if each.decisions else "",
            len(each.faults),
        ]
        for each in check_result.boards
    ]
    yield f"{name}, version {package.version}\n"
    yield tabulate(rows, ["board", "roles", "matches", "decisions", "slowest move", "faults"])
    slowest = max(each.slowest for each in check_result.boards)
    memory = worker_settings.hosting.memory_for(package.manifest.memory)
    differing = ", ".join(each.board.name for each in check_result.boards if not each.reproducible)
    faults = [fault_case for each in check_result.boards for fault_case in each.faults]
    reproducible = (
        f"no: in {differing} it answered the same decisions otherwise. Take randomness only "
        "from the decision's seed, and rebuild any memory from the events."
        if differing
        else "not known until its faults are mended"
        if faults
        else "yes, through a restart in mid-match too"
    )
    facts = [
        ["build", format_duration(check_result.build_seconds)],
        ["start-up", f"{format_duration(check_result.start_seconds)} of {limits.start_time:g} s"],
        ["slowest move", f"{format_duration(slowest)} of {limits.move_time:g} s"],
        ["peak memory", f"{format_size(check_result.peak_memory)} of {format_size(memory)}"],
        ["reproducible", reproducible],
    ]
    yield f"\n{tabulate(facts, tablefmt='plain', maxcolwidths=[None, 80])}\n"
    # Faults that read alike have one cause.
    unlike = {(each.fault.kind, each.fault.log[-200:]): each for each in reversed(faults)}
    for fault_case in list(reversed(unlike.values()))[:5]:
        yield (
            describe_fault(
                name, f"in {fault_case.replay.board}", fault_case.fault, fault_case.replay
            )
            + "\n"
        )
    played = sum(each.matches for each in check_result.boards)
    if faults:
        yield f"Failed: {name} faulted in {len(faults)} of {played} matches."
    elif not any(each.decisions for each in check_result.boards):
        yield f"Passed, but only as far as starting: these boards asked {name} nothing."
    else:
        yield f"Passed: {name} played {played} matches with no fault."
