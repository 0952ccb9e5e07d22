"""A bot's parameters as a page shows them. Pages get published, and a parameter may be a key."""

import re
from collections.abc import Mapping

_PRIVATE_NAME = re.compile(r"key|token(?!s)|secret|passw|auth|credential|seed", re.IGNORECASE)
_PRIVATE_VALUE = re.compile(r"://|^[/~]|\\|(?=[0-9]*[A-Za-z])[A-Za-z0-9]{16}")
"""An address, a path, or a run of characters as long as those in keys."""


def public_params(params: Mapping[str, str]) -> dict[str, str]:
    return {
        name: "(hidden)" if _PRIVATE_NAME.search(name) or _PRIVATE_VALUE.search(value) else value
        for name, value in params.items()
    }
