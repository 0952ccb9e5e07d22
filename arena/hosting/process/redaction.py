"""Replaces the values of secret variables in a process's output."""

import os
import re
from collections.abc import Mapping

_MIN_LINE = 8


class Redactor:
    """Works on a stream, in which a value may be split between two writes."""

    def __init__(self, variables: Mapping[str, str]) -> None:
        self._labels: dict[bytes, bytes] = {}
        for name, value in variables.items():
            # A value with several lines may be printed with its line breaks escaped or stripped.
            lines = [line for line in map(str.strip, value.splitlines()) if len(line) >= _MIN_LINE]
            for secret in (value, *lines):
                self._labels[os.fsencode(secret)] = f"[value of {name}]".encode()
        longest_first = sorted(self._labels, key=len, reverse=True)
        self._pattern = re.compile(b"|".join(map(re.escape, longest_first)))
        self._held = b""

    def feed(self, data: bytes) -> bytes:
        """Returns what is safe to show. An end that may be the start of a value is held back."""
        data = self._held + data
        safe = min(_start_of_unfinished(data, secret) for secret in self._labels)
        for found in self._pattern.finditer(data):
            if found.start() < safe < found.end():
                safe = found.end()
        self._held = data[safe:]
        return self._pattern.sub(lambda found: self._labels[found[0]], data[:safe])

    def finish(self) -> bytes:
        """Returns the rest at the end of the output, unless it is much of a value."""
        held, self._held = self._held, b""
        return held if len(held) < _MIN_LINE and not self._pattern.search(held) else b"[...]"


def _start_of_unfinished(data: bytes, secret: bytes) -> int:
    """Where the longest end of `data` begins that more data could turn into the secret."""
    start = data.find(secret[:1], max(len(data) - len(secret) + 1, 0))
    while start >= 0 and not secret.startswith(data[start:]):
        start = data.find(secret[:1], start + 1)
    return len(data) if start < 0 else start
