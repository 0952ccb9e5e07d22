"""Turns the bytes of a file into text, however an editor or a spreadsheet saved it."""

import math

_ENCODINGS = ["utf_8", "cp1252", "latin_1", "utf_16", "utf_16_le", "utf_16_be", "utf_32"]
# The library judges by how natural a text looks, which says little about a list of names. So its
# order only decides among the encodings that are not ranked here, and valid UTF-8 is always UTF-8.
_PREFERRED = {"utf_8": -3, "cp1252": -2, "latin_1": -1}


def decode_text(data: bytes | bytearray) -> str:
    """Returns the text without a byte order mark. Raises UnicodeError if the data is not text."""
    from charset_normalizer import from_bytes

    matches = from_bytes(
        data,
        cp_isolation=_ENCODINGS,
        threshold=math.inf,
        language_threshold=math.inf,
        preemptive_behaviour=False,
    )
    # UTF-16 that is read a byte at a time is full of zeros, and binary data has at least a few.
    readings = [reading for match in matches for reading in (match, *match.submatch)]
    best = min(readings, key=lambda match: (_zeros(match) > 0.1, _PREFERRED.get(match.encoding, 0)))
    if _zeros(best):
        raise UnicodeError("the data is not text")
    return str(best)


def _zeros(reading: object) -> float:
    """Returns the share of NUL characters at the start of the text."""
    start = str(reading)[:4096]
    return start.count("\0") / max(len(start), 1)
