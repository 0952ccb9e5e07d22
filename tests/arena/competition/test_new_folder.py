import subprocess
import sys

from arena.competition.new_folder import new_folder

KILLED = """\
import os, pathlib, sys
from arena.competition.new_folder import new_folder

with new_folder(pathlib.Path(sys.argv[1])) as draft:
    (draft / "half").touch()
    os._exit(9)
"""


def test_the_next_command_deletes_what_a_killed_one_left_but_not_a_running_ones(tmp_path):
    with new_folder(tmp_path / "running") as draft:
        (draft / "file").touch()
        assert subprocess.run([sys.executable, "-c", KILLED, tmp_path / "killed"]).returncode == 9
        assert len(list(tmp_path.iterdir())) == 2
        with new_folder(tmp_path / "next"):
            pass
    left = {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*")}
    assert left == {"next", "running", "running/file"}
