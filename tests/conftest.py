import gc
import importlib.abc
import importlib.machinery
import os
import signal
import sys

import pytest

from tests.support.reference import REFERENCE

os.environ.setdefault("GRPC_VERBOSITY", "NONE")
os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
# The tests run side by side, and idle BLAS threads would spin on the cores that they share.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# A shell's background job ignores Ctrl-C, and so would every process that the tests start.
if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)


class _RefuseRay(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Fails a test that imports Ray into pytest's process. Ray can still be found.

    Ray reads its settings once, when it is imported, so one import would decide for every later
    test whether Ray stays on loopback.
    """

    def find_spec(self, name, path, target=None):
        return importlib.machinery.ModuleSpec(name, self) if name == "ray" else None

    def exec_module(self, module):
        pytest.fail("Ray must run in a process of its own. Use arena(..., process=True).")


sys.meta_path.insert(0, _RefuseRay())


@pytest.fixture(scope="session", autouse=True)
def _private_build_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ARENA_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


def _lacks_reference(item):
    return item.get_closest_marker("reference") and not REFERENCE.is_dir()


def pytest_collection_finish():
    """Keeps the garbage collector from walking all the imported modules again and again."""
    gc.freeze()
    gc.set_threshold(20_000)


def pytest_collection_modifyitems(items):
    for item in filter(_lacks_reference, items):
        item.add_marker(pytest.mark.skip("the reference data is not here"))


def _fail_a_skip_in_ci(report):
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome = "failed"
        report.longrepr = f"No test may be skipped in CI: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    # CI can install any tool, but it has no way to fetch the reference data.
    return report if _lacks_reference(item) else _fail_a_skip_in_ci(report)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_a_skip_in_ci((yield))
