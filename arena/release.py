"""Which release of cops-arena this is."""

from hashlib import blake2b
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

_PACKAGES = ("arena", "bots", "copsarena", "engine")


def release() -> str:
    return version("cops-arena")


def fingerprint() -> str:
    """The release with a hash of its code, since two checkouts can share a version number."""
    digest = blake2b(digest_size=4)
    for name in _PACKAGES:
        spec = find_spec(name)
        assert spec is not None
        for path in sorted(Path(str(spec.origin)).parent.rglob("*.py")):
            digest.update(path.read_bytes())
    return f"{release()}+{digest.hexdigest()}"
