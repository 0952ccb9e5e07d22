import os
import subprocess
import sys
import threading
import time
from contextlib import closing
from functools import partial

import psutil
import pytest

from arena.competition.errors import Unavailable
from arena.competition.service.web.job_process import JobProcess


@pytest.fixture
def process():
    with closing(JobProcess()) as process:
        yield process


def test_one_other_process_runs_the_jobs_whatever_they_print_or_raise(process):
    first = process.call(os.getpid)
    process.call(partial(os.write, 1, b"A game prints this."))
    with pytest.raises(ValueError, match="invalid literal"):
        process.call(partial(int, "x"))
    assert process.call(os.getpid) == first != os.getpid()
    assert process.cpu_time > 0


def test_a_process_that_dies_costs_only_the_job_that_it_had(process, caplog):
    with pytest.raises(Unavailable, match="Try again"):
        process.call(partial(os._exit, 1))
    child = psutil.Process(process.call(os.getpid))
    child.kill()
    os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
    assert process.call(os.getpid) != child.pid
    assert "ended with code -9" in caplog.messages[-1]


def test_closing_ends_a_job_in_progress_and_starts_no_other(process):
    child = process.call(os.getpid)
    closer = threading.Timer(0.2, process.close)
    closer.start()
    with pytest.raises(Unavailable):
        process.call(partial(time.sleep, 600))
    closer.join()
    assert not psutil.pid_exists(child)
    with pytest.raises(Unavailable, match="stopping"):
        process.call(os.getpid)


@pytest.mark.parametrize("delay", [0, 0.001, 0.003, 0.01])
def test_closing_at_any_moment_of_a_call_gives_only_unavailable(process, delay):
    closer = threading.Timer(delay, process.close)
    closer.start()
    with pytest.raises(Unavailable):  # The job is too large for the pipe, so sending it blocks.
        process.call(partial(exec, "import time; time.sleep(600)" + " " * 2**20))
    closer.join()


def test_the_process_ends_when_its_parent_is_killed():
    code = (
        f"import os, {JobProcess.__module__} as module\n"
        "process = module.JobProcess()\n"
        "process.call(int)\n"
        "os.kill(os.getpid(), 9)"
    )
    # The child shares its parent's standard error, so that pipe ends only when both have.
    done = subprocess.run([sys.executable, "-c", code], stderr=subprocess.PIPE, timeout=60)
    assert (done.returncode, done.stderr) == (-9, b"")
