"""Builds a bot's environment variables, without passing on the organiser's."""

import os
import sys
from pathlib import Path

from arena.config.hosting import NO_LIMIT
from arena.hosting.process.spec import PACKAGES, Paths, ProcessSpec
from arena.hosting.toolchains.toolchains import Toolchains

_THREAD_COUNTS = (
    *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "BLIS_NUM_THREADS"),
    *("VECLIB_MAXIMUM_THREADS", "NUMEXPR_NUM_THREADS", "NUMBA_NUM_THREADS", "RAYON_NUM_THREADS"),
    *("TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS", "POLARS_MAX_THREADS"),
)


def common_variables(paths: Paths, toolchains: Toolchains) -> dict[str, str]:
    """The variables that all programs get, including all that Python reads at its start."""
    import_path = [paths.startup, paths.tree / PACKAGES, *toolchains.packages.folders]
    return {
        **toolchains.locations(),
        "PATH": os.pathsep.join(paths.path),
        "HOME": str(paths.home),
        "TMPDIR": str(paths.temporary),
        "LANG": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8",
        "PYTHONHASHSEED": "0",
        "PYTHONUNBUFFERED": "1",
        "PYTHONUTF8": "1",
        "PYTHONFAULTHANDLER": "1",
        "PYTHONPATH": os.pathsep.join(map(str, import_path)),
        "ARENA_SDK": os.pathsep.join(map(str, paths.sdk)),
    }


def variables_for(spec: ProcessSpec, paths: Paths, toolchains: Toolchains) -> dict[str, str]:
    java = [_property("user.home", paths.home), _property("java.io.tmpdir", paths.temporary)]
    variables = common_variables(paths, toolchains)
    if spec.limits.memory < NO_LIMIT:
        # These runtimes would otherwise choose a heap size from the machine's memory.
        heap = max(spec.limits.memory * 7 // 10 >> 20, 16)
        java.append(f"-Xmx{heap}m")
        variables |= {"NODE_OPTIONS": f"--max-old-space-size={heap}", "GOMEMLIMIT": f"{heap}MiB"}
    variables["JAVA_TOOL_OPTIONS"] = " ".join(java)
    if sys.platform == "win32":
        variables |= dict.fromkeys(("USERPROFILE", "APPDATA", "LOCALAPPDATA"), str(paths.home))
        variables |= dict.fromkeys(("TEMP", "TMP"), str(paths.temporary))
    if paths.address:
        variables["ARENA_ADDRESS"] = paths.address
    if spec.plays:
        variables |= dict.fromkeys(_THREAD_COUNTS, "1")
    return variables | dict(spec.variables)


def _property(name: str, path: Path) -> str:
    """The JVM ignores HOME and TMPDIR. Its options can have quotes, but no escapes."""
    quoted = str(path).replace('"', '"\'"\'"')
    return f'-D{name}="{quoted}"'
