"""Says how a tournament was run. Only the settings named here are shown, never the secret."""

from collections.abc import Iterable, Iterator

from arena.config.match_terms import parse_clock
from arena.config.settings import REPLACED_BY_A_CLOCK
from arena.config.units import format_size
from arena.store.reader import ResultsReader
from leaderboards.output.words import counted
from leaderboards.site.figures import moment

_ENFORCED_BY = {"cgroups": "the kernel's control groups", "watch": "watching each bot's processes"}


def describe_run_settings(store: ResultsReader) -> Iterator[tuple[str, str]]:
    settings, runs = store.settings(), store.runs()
    if settings.get("clock"):
        yield (
            "Clock",
            "{:g} s for each match, and {:g} s more for each move".format(
                *parse_clock(settings["clock"])
            ),
        )
    for heading, name, unit in (
        ("Move time", "move_time", "for all the decisions in a message"),
        ("Time bank", "time_bank", "more in each match"),
        ("Start time", "start_time", "to connect"),
    ):
        if name in settings and not (settings.get("clock") and name in REPLACED_BY_A_CLOCK):
            yield heading, f"{settings[name]:g} s {unit}"
    if settings.get("adjudicate"):
        yield "Adjudication", settings["adjudicate"].replace(",", ", ")
    for board, pool in store.pools().items():
        yield f"Starts of {board}", f"{str(pool)[0].upper()}{str(pool)[1:]}"
    if "memory" in settings:
        yield "Memory", f"{format_size(settings['memory'])} for each bot"
    if "sandbox" in settings:
        room = f"{settings['processes']} processes and {format_size(settings['disk'])} of disk"
        yield "Sandbox", f"On: no network, {room}" if settings["sandbox"] else "Off"
    if not runs:
        return
    started, releases, schedules, enforcements = zip(*runs, strict=True)
    named = (way for enforcement in enforcements for way in enforcement.split(", "))
    if ways := [_ENFORCED_BY.get(way, way) for way in named if way]:
        yield "Limits enforced by", _distinct(ways)
    yield "Schedule", _distinct(schedules)
    since = f" in {counted(len(runs), 'run')}, the last from {moment(started[-1])}"
    yield "Played", f"From {moment(started[0])}{since * (len(runs) > 1)}"
    yield "Release", f"cops-arena {_distinct(releases)}"


def _distinct(words: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(words))
