"""A script that the bots' interpreter runs. It prints the fields of `python.Survey` as JSON.

Its arguments are the entry point group of games, and then the files and folders to compile.
"""

import compileall
import json
import os
import site
import sys
from contextlib import suppress
from importlib import import_module
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path


def interpreter_paths() -> list[str]:
    paths = [*site.getsitepackages(), sys.executable, os.path.realpath(sys.executable)]
    paths += [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
    for prefix in (sys.prefix, sys.base_prefix):
        for part in ("bin", "lib", "lib64", "include", "pyvenv.cfg"):
            paths.append(os.path.join(prefix, part))
    return paths


def main(group: str, *to_compile: str) -> None:
    # This also writes bytecode for the libraries, which an installer may not have done.
    import_module("bots.sdk.client")
    for part in to_compile:
        (compileall.compile_dir if os.path.isdir(part) else compileall.compile_file)(part, quiet=2)
    paths = interpreter_paths()

    def is_elsewhere(file: str | None) -> bool:
        return bool(file) and not any(map(Path(file or "").is_relative_to, paths))

    games, imported_before = {}, set(sys.modules)
    for point in entry_points(group=group):
        with suppress(Exception):  # A broken game is reported when someone asks to play it.
            spec = find_spec(point.module)
            if spec and is_elsewhere(spec.origin):
                point.load()
                games[point.name] = point.value
    modules = {
        name: file
        for name, module in list(sys.modules.items())
        if name not in imported_before and is_elsewhere(file := getattr(module, "__file__", None))
    }
    print("\n" + json.dumps([paths, modules, games]))


if __name__ == "__main__":
    main(*sys.argv[1:])
