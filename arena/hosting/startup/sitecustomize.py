"""Runs as a bot's Python starts, so that it finds the SDK whatever its own files are called."""

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder

_SDK = os.environ.get("ARENA_SDK", "").split(os.pathsep)
_LIBRARIES = sys.path[:]  # Python has yet to put the bot's folder first.


class _BeforeTheBot:
    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name in ("bots", "copsarena"):
            return PathFinder.find_spec(name, _SDK)
        # A bot called random.py doesn't mean itself by `import random`.
        if f"{name}.py" == os.path.basename(getattr(sys, "argv", [""])[0]):
            is_library = name in sys.stdlib_module_names or name in ("google", "grpc")
            return PathFinder.find_spec(name, _LIBRARIES) if is_library else None
        return None


class _AfterTheBot:
    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return PathFinder.find_spec(name, _SDK) if name == "engine" else None


sys.meta_path.insert(sys.meta_path.index(PathFinder), _BeforeTheBot)
sys.meta_path.append(_AfterTheBot)
