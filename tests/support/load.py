"""Makes the host busy for one test, without taking every core from the others."""

import os
import subprocess
from contextlib import contextmanager, suppress

import psutil


@contextmanager
def one_core():
    """Keeps this process on one core, along with the processes that it starts meanwhile."""
    cores = os.sched_getaffinity(0)
    _set_affinity({max(cores)})
    try:
        yield
    finally:
        _set_affinity(cores)


def _set_affinity(cores):
    for thread in psutil.Process().threads():
        with suppress(ProcessLookupError):
            os.sched_setaffinity(thread.id, cores)


@contextmanager
def spinning(count):
    """Runs processes that use all the CPU that they can get."""
    spin = ["sh", "-c", "while :; do :; done"]
    processes = [subprocess.Popen(spin, start_new_session=True) for _ in range(count)]
    try:
        yield
    finally:
        for process in processes:
            process.kill()
            process.wait()
