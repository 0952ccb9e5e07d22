"""Runs when a bot's Python starts.

It lets the bot find the SDK whatever its own files are called, and makes the SDK quicker to import.
"""

import os
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

_SDK = os.environ.get("ARENA_SDK", "").split(os.pathsep)
_LIBRARIES = sys.path[:]  # Python has not yet put the bot's folder first.
_LAZY_IMPORTS = {
    "grpc": ("asyncio", "grpc.aio"),
    "google.protobuf.descriptor_pool": ("google.protobuf.internal.python_message",),
    "google.protobuf.internal.builder": ("google.protobuf.internal.python_message",),
}
"""For a library module, the slow imports that it makes and that most bots never need."""


class _LazyModule(ModuleType):
    """Stands in for a module, and imports the real one when an attribute is first needed."""

    def __getattr__(self, attribute: str) -> object:
        self.unregister()
        return getattr(import_module(self.__name__), attribute)

    def unregister(self) -> None:
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]


class _LoaderWithLazyImports(SourceFileLoader):
    """Only the library gets the lazy modules. The bot's own imports get the real ones."""

    def exec_module(self, module: ModuleType) -> None:
        lazy = {name: _LazyModule(name) for name in _LAZY_IMPORTS[self.name]}
        for name, stand_in in lazy.items():
            sys.modules.setdefault(name, stand_in)
        try:
            super().exec_module(module)
        finally:
            for stand_in in lazy.values():
                stand_in.unregister()


class _BeforeTheBot:
    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        if name in ("bots", "copsarena"):
            return PathFinder.find_spec(name, _SDK)
        # In a bot called random.py, `import random` means the library and not the bot itself.
        if f"{name}.py" == os.path.basename(getattr(sys, "argv", [""])[0]):
            is_library = name in sys.stdlib_module_names or name in ("google", "grpc")
            return PathFinder.find_spec(name, _LIBRARIES) if is_library else None
        if name in _LAZY_IMPORTS:
            spec = PathFinder.find_spec(name, path)
            if spec and type(spec.loader) is SourceFileLoader:
                spec.loader = _LoaderWithLazyImports(name, spec.loader.path)
            return spec
        return None


class _AfterTheBot:
    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return PathFinder.find_spec(name, _SDK) if name == "engine" else None


sys.meta_path.insert(sys.meta_path.index(PathFinder), _BeforeTheBot)
sys.meta_path.append(_AfterTheBot)
