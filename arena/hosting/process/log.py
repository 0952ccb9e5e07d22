"""Keeps the end of what a process writes."""

import codecs
import os
import re
import sys
from collections.abc import Mapping
from contextlib import suppress

from arena.hosting.process.redaction import Redactor

MAX_LOG_BYTES = 32 << 10
_COLOURS = re.compile(r"\x1b\[[0-9;]*m")
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class Log:
    def __init__(
        self, echo_as: str | None = None, secrets: Mapping[str, str] | None = None
    ) -> None:
        """With `echo_as`, each line is also copied to our standard error after that name.

        The values of the variables in `secrets` are neither kept nor copied.
        """
        self._redactor = Redactor(secrets) if secrets else None
        self._end = bytearray()
        self._written = 0
        self._echo_as = echo_as
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._unfinished = ""
        self._renamed: dict[str, str] = {}

    def rename_folder(self, real: str, shown: str) -> None:
        """Shows paths in the folder `real` as paths in `shown`, which may be empty."""
        prefix = os.path.join(shown, "").encode(errors="replace").decode()
        self._renamed = {f"{real}{os.sep}./": prefix, f"{real}{os.sep}": prefix}

    def write(self, data: bytes) -> None:
        self._append(self._redactor.feed(data) if self._redactor else data)

    def _append(self, data: bytes) -> None:
        self._written += len(data)
        self._end += data
        del self._end[:-MAX_LOG_BYTES]
        if self._echo_as is not None:
            *lines, self._unfinished = (self._unfinished + self._decoder.decode(data)).split("\n")
            self._echo(lines)
            if len(self._unfinished) > MAX_LOG_BYTES:
                self._echo_unfinished()

    def flush(self) -> None:
        """Takes in the end of the output, which may have no line break."""
        if self._redactor:
            self._append(self._redactor.finish())
        self._echo_unfinished()

    def _echo_unfinished(self) -> None:
        if self._unfinished:
            self._echo([self._unfinished])
            self._unfinished = ""

    def text(self) -> str:
        dropped = self._written - len(self._end)
        notice = f"[{dropped:,} earlier bytes are left out]\n" if dropped else ""
        return notice + self._clean(self._end.decode(errors="replace"))

    def _echo(self, lines: list[str]) -> None:
        with suppress(OSError, ValueError):  # A closed stderr is no reason to stop a bot.
            sys.stderr.write("".join(f"[{self._echo_as}] {self._clean(line)}\n" for line in lines))
            sys.stderr.flush()

    def _clean(self, text: str) -> str:
        for real, shown in self._renamed.items():
            text = text.replace(real, shown)
        # A bot's output must not be able to control the organiser's terminal.
        return _CONTROLS.sub("\ufffd", _COLOURS.sub("", text).replace("\r", ""))
