"""Recognises the common mistakes that stop a bot's program from running."""

import os
import re
from contextlib import suppress

from arena.hosting.process.spec import FILES, ProcessSpec
from arena.packages.manifest import FILE_NAME

_SHELLS = ("sh", "bash")
# In the sandbox, a shell that is named "arena" starts the program.
_EXEC_FAILED = re.compile(r"(arena|/usr/bin/env): ")
# No folder could give a bot one of the kernel's files.
_MISSING_FILE = re.compile(r"FileNotFoundError(?!.*: '/(proc|sys|dev)/)")
_MISSING_MODULE = re.compile(r"ModuleNotFoundError: No module named '([\w.]{1,80})'")


def diagnose(spec: ProcessSpec, log: str | None) -> str:
    """Returns the likely cause of a failure, with its fix, or "" if it is not a known one.

    `log` is the output of the program, or None if the system refused to execute it.
    """
    last_line = (log or "").rstrip().rpartition("\n")[2]
    exec_failed = log is None or bool(_EXEC_FAILED.match(last_line))
    with suppress(OSError, RuntimeError):  # Python raises RuntimeError for a loop of links.
        return _check_program(spec, exec_failed) or _check_error(spec, last_line)
    return ""


def _check_program(spec: ProcessSpec, exec_failed: bool) -> str:
    folder, (name, *arguments) = (spec.tree / FILES).resolve(), spec.arguments
    is_executed = bool(os.path.dirname(name))
    if name in _SHELLS and arguments and not arguments[0].startswith("-"):
        name = arguments[0]
    elif not is_executed:
        return ""
    file = (folder / name).resolve()
    # The bot chose the path and its links, so we look at nothing outside its folder.
    if os.name != "posix" or not file.is_relative_to(folder):
        return ""
    if not file.is_file():
        return f'the bot has no file "{name}": check `run`, `build` and `ignore` in {FILE_NAME}'
    with file.open("rb") as opened:
        head = opened.read(256)
    first_line, is_binary = head.partition(b"\n")[0], b"\0" in head
    if first_line.endswith(b"\r") and not is_binary:
        return f'"{name}" has Windows line ends (CRLF): save it with LF line ends'
    if not is_executed:
        return ""
    if not file.stat().st_mode & 0o100:
        return f'"{name}" is not executable: run `chmod +x` on it, or start it with its interpreter'
    if is_binary:
        other_system = f'"{name}" was compiled for another system: build it in {FILE_NAME}'
        return other_system if exec_failed else ""
    if head.startswith(b"\xef\xbb\xbf#!"):
        return f'"{name}" begins with a byte order mark: save it as UTF-8 without BOM'
    if not head.startswith(b"#!"):
        return f'"{name}" has no #! line: add one, or start it with its interpreter'
    return f'the interpreter in the #! line of "{name}" is not available' if exec_failed else ""


def _check_error(spec: ProcessSpec, last_line: str) -> str:
    missing = _MISSING_MODULE.match(last_line)
    if missing and _is_one_file(spec):
        return (
            f"{missing[1]} can't be imported, and a one-file bot has no other files: make it a "
            f"folder with a {FILE_NAME}, which can hold your modules and list `requirements`"
        )
    if missing:
        return (
            f"{missing[1]} can't be imported: put it in the bot's folder, or list its package "
            f"under `requirements` in {FILE_NAME}"
        )
    if _MISSING_FILE.match(last_line) and _is_one_file(spec):
        return f"a one-file bot has no other files: make it a folder with a {FILE_NAME}"
    if "Read-only file system" in last_line:
        return "in the sandbox, write files in the folder that TMPDIR names"
    return ""


def _is_one_file(spec: ProcessSpec) -> bool:
    """Whether the bot was given as a .py file, for which arena wrote the manifest."""
    *command, script = spec.arguments
    files = {FILE_NAME, script.removeprefix("./")}
    return command == ["python", "-P"] and set(os.listdir(spec.tree / FILES)) <= files
