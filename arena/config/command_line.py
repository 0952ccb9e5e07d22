"""Commands that work as they are printed."""

import os
import shlex
import shutil
import sys
from pathlib import Path


def format_command(*arguments: object) -> str:
    """A command line that runs this same `arena`, even if it is not on the user's PATH."""
    called, on_path = Path(sys.argv[0]), shutil.which("arena")
    if called.stem != "arena":
        program = [sys.executable, "-m", "arena"]
    elif on_path and os.path.samefile(on_path, called):
        program = ["arena"]
    else:
        program = [sys.argv[0]]
    return shlex.join([*program, *map(str, arguments)])
