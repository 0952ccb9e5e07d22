import os
import signal
import subprocess
import sys

import pytest

from arena.store.draws import read_draws
from arena.store.reader import read
from tests.support.course import ONE_ROUND, Course

HIDE_STEP_BY_STEP = """
import os, signal, sys
from arena.cli import main

def stop_before_each_change(event, arguments):
    if event in ("os.remove", "os.rmdir", "os.rename", "sqlite3.connect"):
        os.kill(os.getpid(), signal.SIGSTOP)

sys.addaudithook(stop_before_each_change)
sys.argv[1:] = ["bracket", "--reveal", "0", "course.toml"]
main()
"""


def is_hidden(out):
    with read(out / "bracket") as store:
        return read_draws(store)[0].revealed == 0


def revealing_pages(out):
    pages = (out / "final/site/bracket").rglob("*.html")
    return [page for page in pages if page.parent.name == "matches" or "Watch" in page.read_text()]


def steps_of_hiding(folder):
    """Yields the command each time that it has stopped. The disk holds what a kill would leave."""
    with subprocess.Popen([sys.executable, "-c", HIDE_STEP_BY_STEP], cwd=folder) as command:
        try:
            events = os.WSTOPPED | os.WEXITED | os.WNOWAIT
            while os.waitid(os.P_PID, command.pid, events).si_code == os.CLD_STOPPED:
                yield command
                command.send_signal(signal.SIGCONT)
        finally:
            command.kill()


@pytest.mark.slow
def test_hiding_a_bracket_leaves_no_revealed_page_wherever_it_is_killed(tmp_path):
    course = Course(tmp_path, ONE_ROUND + "bracket = { best_of = 1, hidden = true }")
    course.enter("owls", "larks")
    course.fill_final(1)
    course.arena("bracket", "--play", "--workers", 1)
    course.arena("bracket", "--reveal", "all")
    assert "index.html" in {page.name for page in revealing_pages(course.out)}
    left = [revealing_pages(course.out) for _ in steps_of_hiding(tmp_path) if is_hidden(course.out)]
    assert len(left) > 5
    assert not any(left)

    course.arena("bracket", "--reveal", "all")
    for command in steps_of_hiding(tmp_path):
        if is_hidden(course.out):
            command.kill()
            command.wait()
            break
    assert (is_hidden(course.out), revealing_pages(course.out)) == (True, [])
    course.arena("bracket", "--reveal", 0)
    assert (course.out / "final/site/bracket/index.html").exists()
