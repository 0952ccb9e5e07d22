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
    texts = [
        text
        for match in matches
        for text in (match, *match.submatch)
        if "\0" not in str(text)[:4096]
    ]
    if not texts:
        raise UnicodeError("the data is not text")
    return str(min(texts, key=lambda text: _PREFERRED.get(text.encoding, 0)))
