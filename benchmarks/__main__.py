"""The speed benchmarks. Each comparison is made within one run, with its sides taking turns."""

import argparse
import os
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from statistics import median

from tabulate import tabulate

from arena.config.settings import usable_cpus
from arena.config.units import format_size
from benchmarks import text_bots
from benchmarks.bare import bare_rate, openspiel_rate
from benchmarks.crowd import THINKING, Timing, time_ladder, time_run
from benchmarks.driver import driver_rate
from benchmarks.stack import Leg, pinned, tournament
from benchmarks.waiting import waiting_rate

PEERS_PYTHON = ".venv-bench/bin/python"
PEERS = {
    "kaggle-http": ("kaggle-environments, agents over HTTP", 150),
    "kaggle": ("kaggle-environments, in its own process", 50),
    "pettingzoo": ("PettingZoo, in its own process", 2.5),
}
GAMES = {
    "abcs": 5000,
    "higgins": 2400,
    "departed": 2000,
    "corner:pick_dice=true": 1600,
    "dice:rerolls=5": 4000,
    "openspiel.connect_four": 5000,
    "openspiel.chess": 100,
}
CHESS_READERS = {
    "nothing, as `random` does": ((), 1500, "15%"),
    "the events and the ids of the options": (("events", "options.id"), 600, ""),
    "everything": (None, 150, ""),
}
"""What the bots say that they read, with the number of matches and the target."""
OTHERS = {
    "ratings_speed": PEERS_PYTHON,
    "ratings_coverage": PEERS_PYTHON,
    "learn": PEERS_PYTHON,
    "tuning": PEERS_PYTHON,
    "ratings_sequential": sys.executable,
    "ratings_repeats": sys.executable,
    "ratings_adaptive": sys.executable,
    "ratings_finals": sys.executable,
    "ratings_blocks": sys.executable,
    "score_coverage": sys.executable,
    "report": sys.executable,
    "competition": sys.executable,
    "web": sys.executable,
    "soak": sys.executable,
    "simulated_cluster": sys.executable,
}
"""The benchmarks that have commands of their own. A quick run shows that they still work."""

Row = Sequence[object]
Rows = Iterator[Row]


@dataclass(frozen=True)
class Effort:
    repeats: int
    scale: float

    def of(self, matches: int) -> int:
        return max(round(matches * self.scale), 10)


def spread(values: Sequence[float], form: str = ",.0f") -> str:
    return f"{median(values):{form}} ({min(values):{form}} to {max(values):{form}})"


def ratios(these: Sequence[float], those: Sequence[float], form: str) -> str:
    """Round by round, since a shared machine's speed can halve from one minute to the next."""
    return spread([this / that for this, that in zip(these, those, strict=True)], form)


def peer_rate(peer: str, seconds: float) -> float:
    command = [PEERS_PYTHON, "-m", "benchmarks.peer_games", peer, str(seconds)]
    with pinned(1):
        done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{peer} failed:\n{done.stderr}")
    return float(done.stdout.split()[-1])


def peers(effort: Effort) -> Rows:
    """Connect Four with random bots. Unless it says otherwise: one core, and all is sent."""
    one, two = ([Leg("connect-four", effort.of(matches))] for matches in (30_000, 60_000))
    rates: defaultdict[str, list[float]] = defaultdict(list)
    for _ in range(effort.repeats):
        rates["two"].append(tournament(two, cores=2)[0].rate)
        rates["sandbox"].append(tournament(one, cores=1, sandbox=True)[0].rate)
        rates["nothing"].append(tournament(one, cores=1, reads=())[0].rate)
        rates["one"].append(tournament(one, cores=1)[0].rate)
        for peer in reversed(PEERS):  # The closest contest is the closest in time.
            rates[peer].append(peer_rate(peer, 8 * effort.scale))
    ours = rates["one"]
    yield "", "decisions a second", "ratio", "target"
    yield "cops-arena", spread(ours), "", ""
    for peer, (title, target) in PEERS.items():
        yield title, spread(rates[peer]), ratios(ours, rates[peer], ".1f"), target
    for name, title, least in (
        ("two", "two cores", "1.7"),
        ("sandbox", "in the sandbox", "0.9"),
        ("nothing", "bots that read nothing", ""),
    ):
        yield f"cops-arena, {title}", spread(rates[name]), ratios(rates[name], ours, ".2f"), least


def programs(effort: Effort) -> Rows:
    """Games that are programs, with random bots on one core. Their starts are counted."""
    sizes = {"connect-four": 10_000, "./benchmarks/idle_game": 4000, "./examples/kaggle": 300}
    rates: dict[str, list[float]] = {name: [] for name in [*sizes, "kaggle-http"]}
    for _ in range(effort.repeats):
        for board, matches in sizes.items():
            python = Path(PEERS_PYTHON).absolute() if "kaggle" in board else None
            (leg,) = tournament([Leg(board, effort.of(matches))], cores=1, python=python)
            rates[board].append(leg.rate)
        rates["kaggle-http"].append(peer_rate("kaggle-http", 8 * effort.scale))
    in_python, idle, adapter, kaggle = rates.values()
    yield "", "decisions a second", "ratio", "target"
    yield "Connect Four, in Python", spread(in_python), "", ""
    yield "a program that does almost nothing", spread(idle), ratios(idle, in_python, ".2f"), 0.2
    yield "connectx in Kaggle's runner, agents over HTTP", spread(kaggle), "", ""
    yield "connectx through the adapter", spread(adapter), ratios(adapter, kaggle, ".1f"), 2


def games(effort: Effort) -> Rows:
    """Each game with random bots that are sent everything, on one core, beside a bare loop."""
    legs = [Leg(board, effort.of(matches)) for board, matches in GAMES.items()]
    runs, loops = [], []
    for _ in range(effort.repeats):
        runs.append(tournament(legs, cores=1))
        with pinned(1):
            loops.append([bare_rate(board, 4 * effort.scale) for board in GAMES])
    yield "board", "matches a second", "decisions a second", "bare loop", "share"
    for played, bare in zip(zip(*runs, strict=True), zip(*loops, strict=True), strict=True):
        rates, matches = [leg.rate for leg in played], [leg.matches / leg.seconds for leg in played]
        share = ratios(rates, bare, ".0%")
        yield played[0].board, spread(matches), spread(rates), spread(bare), share


def chess(effort: Effort) -> Rows:
    """Chess with random bots on one core, beside OpenSpiel's own loop of random moves."""
    yield "the bots read", "decisions a second", "OpenSpiel's moves a second", "share", "target"
    for title, (reads, matches, target) in CHESS_READERS.items():
        legs, rates, loops = [Leg("openspiel.chess", effort.of(matches))], [], []
        for _ in range(effort.repeats):
            rates.append(tournament(legs, cores=1, reads=reads)[0].rate)
            with pinned(1):
                loops.append(openspiel_rate("chess", 2 * effort.scale))
        yield title, spread(rates), spread(loops), ratios(rates, loops, ".1%"), target


def pipes(effort: Effort) -> Rows:
    """Bots that speak text, on one core. Their starts are counted."""
    games = 50 if effort.scale >= 1 else 2
    rates: defaultdict[str, list[float]] = defaultdict(list)
    for _ in range(effort.repeats):
        rates["loop"].append(text_bots.python_chess_rate(games))
        rates["stockfish"].append(text_bots.stockfish_rate(games))
        rates["c"].append(text_bots.c_rate(effort.of(500)))
        rates["python"].append(tournament([Leg("higgins", effort.of(1500))], cores=1)[0].rate)
    loop, stockfish, c, python = rates.values()
    yield "", "decisions a second", "ratio", "target"
    yield "Stockfish at 1,000 nodes, in a python-chess loop", spread(loop), "", ""
    yield "the same in the arena", spread(stockfish), ratios(stockfish, loop, ".2f"), 0.95
    yield "higgins, a Python bot over gRPC", spread(python), "", ""
    yield "higgins, a C bot over lines", spread(c), ratios(c, python, ".2f"), 0.25


def blitz(effort: Effort) -> Rows:
    """Stockfish at 0.2+0.002 on every core, with one more busy process for each core."""
    games, workers = (1000, usable_cpus()) if effort.scale >= 1 else (2, 1)
    yield "games", "lost on time", "target"
    yield f"{games:,}", text_bots.losses_on_time(games, workers), "1 in 1,000"


def crowd(effort: Effort) -> Rows:
    """Large fields of random Python bots on every core, once each, timed as whole commands."""
    yield "field", "matches a second", "first rated after", "ratio", "target"

    def row(title: str, timing: Timing, other: Timing | None = None, target: str = "") -> Row:
        first = f"{timing.first_rated:.0f} s" if timing.first_rated else ""
        ratio = f"{timing.rate / other.rate:.0%}" if other else ""
        return title, f"{timing.rate:,.0f}", first, ratio, target

    def play(board: str, bots: int, matches: int, *flags: str) -> Timing:
        if effort.scale < 1:
            return time_run(board, min(bots, 3), 6, "--workers=1", *flags)
        return time_run(board, bots, matches, *flags)

    few, hundred = play("departed", 5, 10_000), play("departed", 100, 10_000)
    yield row("departed, 5 bots", few)
    yield row("departed, 100 bots", hundred, few, "60% of 5 bots")
    few, hundred = play("higgins", 2, 20_000), play("higgins", 100, 20_000)
    yield row("higgins, 2 bots", few)
    yield row("higgins, 100 bots", hundred, few, "60% of 2 bots")
    sandboxed = play("higgins", 100, 20_000, "--sandbox")
    yield row("higgins, 100 bots in the sandbox", sandboxed, hundred, "80% of the row above")
    yield row("higgins, 500 bots", play("higgins", 500, 50_000), few, "30% of 2 bots")
    fifty = play("higgins", 50, 10_000, "--sandbox")
    yield row("higgins, 50 bots in the sandbox", fifty)
    ladder = time_ladder("higgins", 50 if effort.scale >= 1 else 2, effort.of(10_000))
    yield row("higgins, a ladder of 50 teams", ladder, fifty, "60% of the row above")


def forking(effort: Effort) -> Rows:
    """100 random Python bots in higgins, with and without the fork server, as whole commands."""
    bots, matches, flags = (100, 20_000, []) if effort.scale >= 1 else (6, 30, ["--workers=1"])
    # A bot that is given one of the organiser's variables is never forked.
    os.environ["NOT_FORKED"] = "started in the ordinary way"
    variables = [f"--env=bot{number}.NOT_FORKED" for number in range(bots)]
    forked, ordinary = [], []
    for _ in range(effort.repeats):
        forked.append(time_run("higgins", bots, matches, *flags).rate)
        ordinary.append(time_run("higgins", bots, matches, *flags, *variables).rate)
    yield "", "matches a second", "ratio", "target"
    yield "ordinary starts", spread(ordinary), "", ""
    yield "the fork server", spread(forked), ratios(forked, ordinary, ".2f"), 1.15


def thinkers(effort: Effort) -> Rows:
    """40 bots that think for 5 ms at every decision of higgins, timed as a whole command."""
    bots, matches = (40, 800) if effort.scale >= 1 else (2, 2)
    timing = time_run("higgins", bots, matches, statement=THINKING)
    yield "", "measured", "target"
    yield "share of all cores' time spent thinking", f"{timing.thinking_share:.0%}", "90%"


def waiting(effort: Effort) -> Rows:
    """A bot that waits 1 s a message, with concurrency = 64, over a whole run on one worker."""
    sizes = (
        {"connect-four": 256, "higgins": 128} if effort.scale >= 1 else {"higgins:max_rounds=2": 2}
    )
    yield "board", "its decisions a second", "target"
    for board, matches in sizes.items():
        yield board, f"{waiting_rate(board, matches):.1f}", 20


def endurance(effort: Effort) -> Rows:
    """One tournament on two cores as it grows. Its matches are short, so that it takes minutes."""
    totals = [effort.of(total) for total in (100_000, 400_000, 700_000, 1_000_000)]
    yield "up to match", "matches a second", "driver's memory"
    for leg in tournament([Leg("higgins:max_rounds=3", total) for total in totals], cores=2):
        yield f"{leg.total:,}", f"{leg.matches / leg.seconds:,.0f}", format_size(leg.driver_memory)


def driver(effort: Effort) -> Rows:
    """What one driver can take of full higgins matches, beside what one core plays."""
    (leg,) = tournament([Leg("higgins", effort.of(4000))], cores=1)
    rates = []
    for _ in range(effort.repeats):
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            rates.append(process.submit(driver_rate, leg.board, effort.of(1_000_000)).result())
    played = leg.matches / leg.seconds
    yield "", "measured"
    yield "matches stored for each second of the driver's CPU", spread(rates)
    yield "matches played each second by one core", f"{played:,.0f}"
    yield "cores that one driver can keep busy", f"{median(rates) / played:,.0f}"
    yield "bytes stored for a match, with its replay", f"{leg.stored_bytes / leg.matches:,.0f}"


def run_others_quickly() -> None:
    for name, python in OTHERS.items():
        subprocess.run([python, "-m", f"benchmarks.{name}", "--quick"], check=True)


def main() -> None:
    parts: dict[str, Callable[[Effort], Rows]] = {
        part.__name__: part
        for part in (
            peers,
            programs,
            games,
            chess,
            pipes,
            blitz,
            crowd,
            forking,
            thinkers,
            waiting,
            endurance,
            driver,
        )
    }
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"some of: {', '.join(parts)}")
    parser.add_argument("--quick", action="store_true", help="only show that they run")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - parts.keys():
        parser.error(f"there is no part called {', '.join(unknown)}")
    effort = Effort(1, 0.005) if arguments.quick else Effort(arguments.repeats, 1)
    print(f"On {os.cpu_count()} cores. A figure with a range is the median of {effort.repeats}.")
    # A quick run measures nothing, so the other benchmarks may share the machine with it.
    is_whole = arguments.quick and not arguments.parts
    others = ThreadPoolExecutor(1).submit(run_others_quickly) if is_whole else None
    for name in arguments.parts or parts:
        table = tabulate(parts[name](effort), "firstrow", "github", disable_numparse=True)
        print(f"\n{name}: {parts[name].__doc__}\n\n{table}", flush=True)
    if others:
        others.result()


if __name__ == "__main__":
    main()
