"""Puts a fork's interpreter in the state in which a new one would begin to run the bot."""

import builtins
import ctypes
import io
import os
import runpy
import site
import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.machinery import SourceFileLoader
from importlib.util import decode_source
from types import ModuleType

from arena.hosting.process.fork.nsenter import prctl

_PR_SET_NAME, _PR_SET_MM, _PR_SET_MM_MAP = 15, 35, 14
_libc = ctypes.CDLL(None)
_libc.sbrk.restype = _libc.malloc.restype = ctypes.c_void_p
_set_field = ctypes.pythonapi.PyStructSequence_SetItem
_set_field.argtypes = ctypes.py_object, ctypes.c_ssize_t, ctypes.py_object


def prepare(arguments: list[str], environment: dict[str, str]) -> Callable[[], object]:
    """Returns a function that runs `python [-P] FILE ...` or `python [-P] -m MODULE ...`."""
    os.closerange(3, max(map(int, os.listdir("/proc/self/fd"))) + 1)
    _show_in_proc(arguments, environment)
    _set_environment(environment)
    _reopen_standard_streams()
    main = sys.modules["__main__"] = ModuleType("__main__")
    vars(main).update(__builtins__=builtins, __annotations__={})
    safe_path = arguments[1] == "-P"
    _set_field(sys.flags, type(sys.flags).__match_args__.index("safe_path"), safe_path)
    sys.orig_argv, sys.argv = arguments, arguments[1 + safe_path :]

    run: Callable[[], object]
    if sys.argv[0] == "-m":
        folder = os.getcwd()
        run = partial(runpy._run_module_as_main, sys.argv.pop(1))  # type: ignore[attr-defined]
    else:
        file = os.path.join(os.getcwd(), sys.argv[0])
        folder, loader = os.path.dirname(os.path.realpath(file)), SourceFileLoader("__main__", file)
        vars(main).update(__file__=file, __cached__=None, __loader__=loader)
        try:
            run = partial(
                exec, compile(decode_source(loader.get_data(file)), file, "exec"), vars(main)
            )
        except Exception:  # A new interpreter reports the error in its usual words.
            os.execv(arguments[0], arguments)
    if not safe_path:
        sys.path.insert(0, folder)
    return run


def _set_environment(environment: dict[str, str]) -> None:
    """Also updates what Python has derived from the server's environment."""
    old_path, new_path = (env["PYTHONPATH"].split(os.pathsep) for env in (os.environ, environment))
    os.environ.clear()
    os.environ.update(environment)
    # Python lists its zip file even if there is none, but other folders only if they exist.
    rest = sys.path[len(old_path) :]
    sys.path[:] = new_path + [
        path for path in rest if path.endswith(".zip") or os.path.exists(path)
    ]
    site.USER_BASE = site.USER_SITE = None
    site.getusersitepackages()
    _forget("arena")
    if new_path[0] != old_path[0]:  # The sandbox shows sitecustomize and the SDK at other paths.
        sys.meta_path[:] = [item for item in sys.meta_path if item.__module__ != "sitecustomize"]
        _forget("sitecustomize", "bots", "copsarena")
        import_module("sitecustomize")


def _forget(*packages: str) -> None:
    for name in [name for name in sys.modules if name.startswith(packages)]:
        if name.partition(".")[0] in packages:
            del sys.modules[name]


def _reopen_standard_streams() -> None:
    """The old objects remember facts about the server's streams, such as whether they can seek."""
    for descriptor, name in enumerate(("stdin", "stdout", "stderr")):
        old = getattr(sys, name)
        raw = io.FileIO(descriptor, old.mode, closefd=False)
        raw.name = old.name
        buffer = raw if descriptor else io.BufferedReader(raw)
        new = io.TextIOWrapper(buffer, old.encoding, old.errors, "\n", write_through=True)
        new.mode = old.mode  # type: ignore[misc]
        setattr(sys, name, new)
        setattr(sys, f"__{name}__", new)


def _show_in_proc(arguments: list[str], environment: dict[str, str]) -> None:
    """Makes /proc, and so `ps`, show the bot's command line. Some kernels don't allow it."""
    name = ctypes.create_string_buffer(os.fsencode(os.path.basename(arguments[0])))
    prctl(_PR_SET_NAME, ctypes.addressof(name))
    bounds = []
    for words in (arguments, map("=".join, environment.items())):
        text = os.fsencode("\0".join(words) + "\0")
        start = ctypes.memmove(_libc.malloc(len(text)), text, len(text))
        bounds += [start, start + len(text)]
    with open("/proc/self/stat", "rb") as file:
        stat = file.read().rpartition(b") ")[2].split()
    # This is struct prctl_mm_map. It begins with the bounds of the code, data, heap and stack,
    # which stay as they are. Its last word leaves the executable unchanged.
    unchanged = [int(stat[field - 3]) for field in (26, 27, 45, 46, 47, 47, 28)]
    layout = (ctypes.c_uint64 * 13)(*unchanged, *bounds, 0, 0xFFFFFFFF << 32)
    layout[5] = _libc.sbrk(ctypes.c_long(0))
    prctl(_PR_SET_MM, _PR_SET_MM_MAP, ctypes.addressof(layout), ctypes.sizeof(layout))
