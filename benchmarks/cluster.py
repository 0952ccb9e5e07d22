"""32 workers on 8 test hosts, which are network namespaces with no route out. It needs root.

The bot sleeps, so that two cores are enough. On one host it is four times as slow, and another
host is cut off when nine tenths of the matches are stored. Its workers count as idle from then on.
"""

import argparse
import os
import pickle
import secrets
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from itertools import accumulate
from pathlib import Path
from typing import Any

from tabulate import tabulate

from arena.dispatch.cluster.access import TOKEN_VARIABLE
from arena.dispatch.ray_executor import RayExecutor
from arena.store.reader import read
from benchmarks.usage import Usage, watch_run
from tests.support.command import count_matches, wait_until
from tests.support.hosts import Host, Switch

_HEAD = "10.77.0.1:6379"
_CUT_AFTER = 0.9
_MANIFEST = 'name = "sleeper"\nrun = ["python", "bot.py"]\nconcurrency = 80\n'
_BOT = """\
import os, time

from bots import Bot

SECONDS = {seconds} * (4 if os.getcwd().startswith({slow_cache!r}) else 1)


class Sleeper(Bot):
    @classmethod
    def decide_many(cls, turns):
        began = time.monotonic()
        time.sleep(SECONDS)
        with open({log!r}, "a") as log:
            log.write(f"{{began}} {{time.monotonic()}} {{len(turns)}}\\n")
        return [turn.random_answer() for _, turn in turns]


Sleeper.run()
"""


def drive(matches: int) -> None:
    """Runs on the head."""
    usage = watch_run(
        RayExecutor,
        games=["connect-four"],
        bots=["./sleeper", "random"],
        matches=matches,
        move_time=30,
        start_time=120,
        ray_address=_HEAD,
        out="results",
    )
    Path("usage").write_bytes(pickle.dumps(usage))


def most_in_play(log: Path) -> int:
    """The most matches that waited for a sleeping bot at one moment."""
    changes = []
    for line in log.read_text().splitlines():
        began, ended, matches = line.split()
        changes += [(float(began), int(matches)), (float(ended), -int(matches))]
    return max(accumulate(change for _, change in sorted(changes)))


def start_cluster(hosts: list[Any], workers: int, stack: ExitStack) -> None:
    token = secrets.token_hex(16)
    for host in hosts:
        host.environment |= {TOKEN_VARIABLE: token, "PYTHONPATH": os.getcwd()}
    head, *others = hosts
    nodes = [head.start_arena("cluster", "start", "--listen", _HEAD, "--workers", workers)]
    nodes += [host.start_arena("cluster", "join", _HEAD, "--workers", workers) for host in others]
    for node in nodes:  # Ended in good order, a node deletes its temporary folder.
        stack.callback(node.wait)
    for node in nodes:
        stack.callback(node.terminate)
    wait_until(lambda: all("Joined" in node.said() for node in nodes[1:]))


def measure(folder: Path, count: int, workers: int, matches: int, sleep: float) -> None:
    with ExitStack() as stack:
        switch = stack.enter_context(closing(Switch(folder / "switch")))
        hosts = [
            stack.enter_context(closing(Host(folder / f"host{number}", switch, number)))
            for number in range(1, count + 1)
        ]
        start_cluster(hosts, workers, stack)
        head, slow, silent = hosts[0], hosts[1], hosts[-1]
        log, results = folder / "sleeps", head.folder / "results"
        (bot := head.folder / "sleeper").mkdir()
        (bot / "bot.toml").write_text(_MANIFEST)
        code = _BOT.format(seconds=sleep, slow_cache=str(slow.cache), log=str(log))
        (bot / "bot.py").write_text(code)
        run = head.start(sys.executable, "-m", "benchmarks.cluster", "--drive", matches)
        while run.poll() is None and count_matches(results) < _CUT_AFTER * matches:
            time.sleep(0.5)
        switch.ip(f"link set {silent.link} down")
        if run.wait():
            sys.exit(run.said())
        switch.ip(f"link set {silent.link} up")
    with read(results) as store:
        assert (store.count_all(), store.count_faults()) == (matches, [])
    usage: Usage = pickle.loads((head.folder / "usage").read_bytes())
    in_play = "the most matches in play at once", f"{most_in_play(log):,}", "2,000"
    print(
        tabulate([*usage.rows("85%"), in_play], [f"{count} hosts", "measured", "target"], "github")
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="only show that it runs")
    parser.add_argument("--drive", type=int, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.drive:
        drive(arguments.drive)
        return
    with tempfile.TemporaryDirectory() as folder:
        if arguments.quick:
            measure(Path(folder), count=2, workers=1, matches=400, sleep=0.01)
        else:
            measure(Path(folder), count=8, workers=4, matches=100_000, sleep=0.2)


if __name__ == "__main__":
    main()
