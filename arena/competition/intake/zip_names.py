"""Reads the names in a zip file that doesn't say how they are encoded.

macOS and Linux write UTF-8, and Windows writes the code page of its language. A name is too short
to tell which it is. But a bot opens its files by name, so its own code has the right spelling.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from unicodedata import normalize
from zipfile import ZipInfo

_IS_UTF8 = 0x800
_ENCODINGS = (
    *("utf-8", "cp437", "cp850", "cp852", "cp857", "cp866", "cp737", "cp775", "cp862", "cp720"),
    *("cp874", "cp1258", "cp1252", "gbk", "cp950", "cp932", "cp949"),
)
"""For a name that the code doesn't use, the first that fits is taken. Any name fits cp437."""
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")


class ZipNames:
    def __init__(self, code: Iterable[bytes]) -> None:
        """`code` is read only if a name needs it."""
        self._code = code

    def of(self, entry: ZipInfo) -> str:
        if entry.flag_bits & _IS_UTF8:
            return entry.filename
        parts = entry.orig_filename.encode("cp437").split(b"/")  # zipfile has read it as cp437.
        return "/".join(map(self._decode, parts))

    def _decode(self, name: bytes) -> str:
        if name.isascii():
            return name.decode()
        readings = []
        for encoding in _ENCODINGS:
            with suppress(UnicodeDecodeError):
                readings.append(name.decode(encoding))
        return next((text for text in readings if _words(text) <= self._used), readings[0])

    @cached_property
    def _used(self) -> set[str]:
        return _words("\n".join(data.decode(errors="replace") for data in self._code))


def _words(text: str) -> set[str]:
    return set(_NOT_ASCII.findall(normalize("NFC", text)))
