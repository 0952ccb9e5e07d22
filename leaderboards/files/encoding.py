"""Turns the bytes of a file into text, however an editor or a spreadsheet saved it."""

import logging
from collections.abc import Sequence

logger = logging.getLogger(__name__)


def decode_text(
    data: bytes | bytearray,
    source: str,
    fix: str = "Save it as UTF-8",
    among: Sequence[str] | None = None,
) -> str:
    """Returns the text without a byte order mark. Raises UnicodeError if the data is not text.

    An encoding other than Unicode is a guess, so the user is told of it, and of the `fix`.
    `among` names the only encodings that may be guessed.
    """
    import chardet

    # Older code pages, such as those of DOS, would only add wrong guesses for short files.
    era = chardet.EncodingEra.ALL if among else chardet.EncodingEra.MODERN_WEB
    found = chardet.detect(data, encoding_era=era, include_encodings=among, max_bytes=len(data) + 1)
    if (encoding := found["encoding"]) is None:
        raise UnicodeError("the data is not text")
    if not encoding.lower().startswith(("ascii", "utf")):
        logger.warning(
            "%s is not Unicode, so it was read as %s. Do the names look wrong? %s.",
            *(source, encoding, fix),
        )
    return data.decode(encoding)
