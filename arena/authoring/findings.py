"""Writes up a check of a bot."""

from collections.abc import Iterator

from tabulate import tabulate

from arena.authoring.checkup import Checkup
from arena.inquiry.explain import describe_fault
from arena.packages.package import Package
from arena.play.orders import Conditions
from arena.units import show_duration, show_size

_LOG_LINES = 60


def findings(checkup: Checkup, package: Package, conditions: Conditions) -> Iterator[str]:
    name, limits = package.name, conditions.limits
    if checkup.problem:
        yield from checkup.log.splitlines()[-_LOG_LINES:]
        yield f"Failed: {name} {checkup.problem.rstrip('.')}."
        return
    rows = [
        [
            each.board,
            ", ".join(sorted(each.roles)),
            each.matches,
            each.decisions,
            show_duration(each.slowest) if each.decisions else "",
            len(each.mishaps),
        ]
        for each in checkup.boards
    ]
    yield f"{name}, version {package.version}\n"
    yield tabulate(rows, ["board", "roles", "matches", "decisions", "slowest move", "faults"])
    slowest = max(each.slowest for each in checkup.boards)
    memory = conditions.hosting.memory_for(package.manifest)
    differing = ", ".join(each.board.name for each in checkup.boards if not each.reproducible)
    mishaps = [mishap for each in checkup.boards for mishap in each.mishaps]
    reproducible = (
        f"no: in {differing} it answered the same decisions otherwise. Take randomness only "
        "from the decision's seed, and rebuild any memory from the events."
        if differing
        else "not known until its faults are mended"
        if mishaps
        else "yes, through a restart in mid-match too"
    )
    facts = [
        ["build", show_duration(checkup.build_seconds)],
        ["start-up", f"{show_duration(checkup.start_seconds)} of {limits.start_time:g} s"],
        ["slowest move", f"{show_duration(slowest)} of {limits.move_time:g} s"],
        ["peak memory", f"{show_size(checkup.peak_memory)} of {show_size(memory)}"],
        ["reproducible", reproducible],
    ]
    yield f"\n{tabulate(facts, tablefmt='plain', maxcolwidths=[None, 80])}\n"
    # Faults that read alike have one cause.
    unlike = {(each.fault.kind, each.fault.log[-200:]): each for each in reversed(mishaps)}
    for mishap in list(reversed(unlike.values()))[:5]:
        yield describe_fault(name, f"in {mishap.replay.board}", mishap.fault, mishap.replay) + "\n"
    played = sum(each.matches for each in checkup.boards)
    if mishaps:
        yield f"Failed: {name} faulted in {len(mishaps)} of {played} matches."
    elif not any(each.decisions for each in checkup.boards):
        yield f"Passed, but only as far as starting: these boards asked {name} nothing."
    else:
        yield f"Passed: {name} played {played} matches with no fault."
