"""A script: a supervisor that has imported the SDK, and whose forks run Python bots.

Its arguments are the supervisor's. It never reads a command, because each reaper reads its own. So
a fork inherits no other bot's token or parameters.
"""

import gc
import os
import site
import sys
from importlib import import_module
from types import ModuleType

_PRELOADED = ("bots.sdk.client", "bots.builtin", "grpc._channel", "runpy")


def _preload() -> None:
    # Python remembers the file names in each folder that it searches, and a fork could read them.
    # So we leave out the folders that .pth files add, and import `arena` without a search.
    path = sys.path[1:]
    _startup, _bots_own, *organisers = os.environ["PYTHONPATH"].split(os.pathsep)
    installed = (sys.prefix, sys.base_prefix, site.getusersitepackages(), *organisers)
    sys.path[:] = [folder for folder in path if folder.startswith(installed)]
    for name in _PRELOADED:
        import_module(name)
    sys.modules["arena"] = ModuleType("arena")
    sys.modules["arena"].__path__ = [os.path.normpath(os.path.join(__file__, "../../../.."))]
    import_module("arena.hosting.process.fork.forked_bot")
    import_module("arena.hosting.process.fork.forked_python")
    sys.path[:] = path
    # The garbage collector writes to each object that it visits, which would copy its page.
    gc.freeze()


if __name__ == "__main__":
    _preload()
    from arena.hosting.process import supervisor
    from arena.hosting.process.fork import forked_bot, forked_python

    try:
        supervisor.main(forked_bot.start)
    except supervisor.Forked as forked:
        arguments, environment = forked.args
    # Only a bot's process gets here. It runs from the top level, so that Python ends it as usual.
    run_bot = forked_python.prepare(arguments, environment)
    try:
        run_bot()
    except BaseException as error:
        error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next  # Not this frame.
        raise
