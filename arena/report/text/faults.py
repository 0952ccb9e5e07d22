"""Describes a fault, so that the bot's author can fix it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice

from tabulate import tabulate

from arena.store.reader import ResultsReader
from arena.store.records import Exclusion, StoredFault
from engine.errors import ArenaError, BadInput
from engine.faults import Fault, FaultKind, format_answer
from engine.match import Match
from engine.replay import BrokenReplay, Replay
from engine.transcript import describe_decision

_LOG_LINES = 12
_OPTIONS_SHOWN = 8


def count_faults(faults: Iterable[StoredFault]) -> str:
    counts = Counter((stored.bot, stored.fault.kind) for stored in faults)
    bots = sorted({bot for bot, _ in counts})
    # Few bots can be unavailable, so that kind has a column only if it is used.
    unused = {FaultKind.UNAVAILABLE} - {kind for _, kind in counts}
    kinds = [kind for kind in FaultKind if kind not in unused]
    rows = [[*bot.rsplit("@", 1), *(counts[bot, kind] for kind in kinds)] for bot in bots]
    return tabulate(rows, ["bot", "version", *kinds], disable_numparse=[0, 1])


def diverse_sample(found: Iterable[StoredFault]) -> Iterator[StoredFault]:
    """Yields one fault of each bot and kind, then a second of each, and so on."""
    seen: Counter[tuple[str, FaultKind]] = Counter()
    rounds: defaultdict[int, list[StoredFault]] = defaultdict(list)
    for stored in found:
        rounds[seen[stored.bot, stored.fault.kind]].append(stored)
        seen[stored.bot, stored.fault.kind] += 1
    return (stored for faults in rounds.values() for stored in faults)


def explain_exclusion(exclusion: Exclusion) -> str:
    return "\n".join([str(exclusion), *log_tail(exclusion.log)])


def explain_fault(store: ResultsReader, stored: StoredFault) -> str:
    match = store.match(stored.match)
    try:
        replay = store.replay(match)
    except (BadInput, ArenaError, BrokenReplay):
        replay = None  # The game is missing or has changed, but we can show the rest.
    where = f"match {stored.match} of {match.lineup.board}"
    return describe_fault(stored.bot.rpartition("@")[0], where, stored.fault, replay)


def describe_fault(name: str, where: str, fault: Fault, replay: Replay | None) -> str:
    lines = [
        f"{name}, {where}, seat {fault.seat}, at its decision {fault.decision + 1}",
        f"  {fault.kind}: it {fault.detail}.",
    ]
    if replay:
        lines += _decision(replay, fault.seat, fault.decision)
    if fault.answer is not None:
        lines.append(f"  It answered: {format_answer(fault.answer)}")
    return "\n".join([*lines, *log_tail(fault.log)])


def log_tail(log: str, lines: int = _LOG_LINES) -> list[str]:
    last = log.rstrip().splitlines()[-lines:]
    shown = (line if len(line) < 300 else f"{line[:100]} ... {line[-190:]}" for line in last)
    return ["  Its log ends:", *(f"    {line}" for line in shown)] if last else []


def _decision(replay: Replay, seat: int, decision: int) -> Iterator[str]:
    match = Match(replay.board, replay.deal)
    its_own = (asked for asked in replay.decisions(match) if asked == seat)
    if next(islice(its_own, decision, None), None) is not None:
        yield from describe_decision(match, seat, _OPTIONS_SHOWN)
