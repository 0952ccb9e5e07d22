"""Makes the notes that a bot attaches to its answers safe to store and to show."""

from collections.abc import Callable, Mapping

from arena.hosting.process.redaction import Redactor
from bots.sdk.turn import MAX_NOTE_CHARS
from leaderboards.output.escape import strip_control


def note_cleaner(secrets: Mapping[str, str]) -> Callable[[str], str]:
    """A clean note is one short line, with none of the values of the variables in `secrets`."""
    redactor = Redactor(secrets) if secrets else None

    def clean(note: str) -> str:
        note = note[:MAX_NOTE_CHARS]
        if redactor:
            note = (redactor.feed(note.encode()) + redactor.finish()).decode(errors="replace")
        return strip_control(" ".join(note.split()))[:MAX_NOTE_CHARS]

    return clean
