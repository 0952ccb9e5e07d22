"""Generates the Python code beside each .proto file, or with --check says which is stale.

Usage: generate_protos.py [--check] [FILE.proto ...]

Generated code refuses to run on a gRPC or protobuf that is older than its generator. So protoc
comes from the environment of the oldest versions that we support, which `make protos` creates.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
OLDEST_PYTHON = ROOT / ".venv-oldest/bin/python"


def sources() -> list[Path]:
    return sorted([*ROOT.glob("proto/**/*.proto"), *ROOT.glob("examples/*/*/*.proto")])


def import_root(source: Path) -> Path:
    """The folder that holds the top-level Python package of `source`."""
    return next(folder for folder in source.parents if not (folder / "__init__.py").exists())


def generate(source: Path) -> dict[Path, bytes]:
    """Returns the path and the contents of each file that protoc makes from `source`."""
    root = import_root(source)
    plugins = ["python", "mypy"]
    if "\nservice " in source.read_text(encoding="utf-8"):
        plugins += ["grpc_python", "mypy_grpc"]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    with tempfile.TemporaryDirectory() as out:
        outputs = [f"--{name}_out={'quiet:' * name.startswith('mypy')}{out}" for name in plugins]
        command = [
            str(OLDEST_PYTHON),
            "-m",
            "grpc_tools.protoc",
            f"-I{root}",
            *outputs,
            str(source),
        ]
        subprocess.run(command, check=True, env=os.environ | {"PATH": path})
        return {
            root / made.relative_to(out): made.read_bytes() for made in Path(out).rglob("*.py*")
        }


def main(arguments: list[str]) -> int:
    if not OLDEST_PYTHON.exists():
        sys.exit(f"There is no {OLDEST_PYTHON}. Run: make protos")
    check = "--check" in arguments
    chosen = [Path(name).resolve() for name in arguments if name != "--check"]
    stale = []
    for source in chosen or sources():
        for path, code in generate(source).items():
            if not path.exists() or path.read_bytes() != code:
                stale.append(path.relative_to(ROOT))
                if not check:
                    path.write_bytes(code)
    for path in stale:
        print(f"{path} is stale. Run: make protos" if check else f"wrote {path}")
    return 1 if check and stale else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
