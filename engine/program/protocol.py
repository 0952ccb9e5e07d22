"""The lines that a game's program reads and writes, one step at a time."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from engine.limits import FRAMING_BYTES, MAX_PART_BYTES
from engine.program.process import ProgramFailed

_QUOTED_CHARS = 80
_BYTES_AROUND_AN_OPTION = 2 * FRAMING_BYTES
"""It is a field of an Action, which is a field of a message."""

Answers = Mapping[int, str]
"""The text of each asked seat's answer. A line feed separates its lines."""


@dataclass(slots=True)
class Step:
    """All that the program says until it asks for answers, or ends the match."""

    told: list[tuple[int | None, str]] = field(default_factory=list)
    """Each line with the seat that it is sent to, or None if it is shown in the replay."""
    options: dict[int, list[str]] = field(default_factory=dict)
    illegal: dict[int, str] = field(default_factory=dict)
    scores: dict[int, float] = field(default_factory=dict)
    asked: Sequence[int] = ()
    """A seat is named once for each line of its answer."""
    ranks: Sequence[int] | None = None
    """Set if the match is over. It is empty if the scores decide."""

    def options_of(self, seat: int, usual: Sequence[str], end: str) -> list[str]:
        """Whole answers. Random play needs an option, so an empty line stands in for none."""
        count, options = self.asked.count(seat), self.options.get(seat) or usual or [""]
        if end:
            if count > 1:
                raise ProgramFailed(f"asked seat {seat} twice, although game.toml has answer_end")
            options = ["\n".join([*filter(None, text.split("\t")), end]) for text in options]
        elif count > 1:
            options = ["\n".join((text.split("\t") * count)[:count]) for text in options]
        if len("".join(options).encode()) + _BYTES_AROUND_AN_OPTION * len(options) > MAX_PART_BYTES:
            raise ProgramFailed(f"gave seat {seat} over {MAX_PART_BYTES >> 20} MiB of options")
        return list(dict.fromkeys(options))


def start_lines(seats: int, seed: int, map_path: str, settings: Mapping[str, str]) -> str:
    lines = [f"set {name} {value}\n" for name, value in settings.items()]
    return "".join([*lines, f"start {seats} {seed} {map_path}\n"])


def answer_lines(asked: Sequence[int], answers: Answers) -> str:
    """One line each time that a seat was named. The last time takes all that is left."""
    left = {seat: text.split("\n") for seat, text in answers.items()}
    lines = []
    for place, seat in enumerate(asked, 1):
        for text in [left[seat].pop(0)] if seat in asked[place:] else left[seat]:
            lines.append(f"answer {seat} {text}\n")
    return "".join(lines)


def read_step(lines: Iterable[str], seats: Mapping[str, int]) -> Step:
    """Reads up to `ask` or `end`. `seats` has each seat by its number as text."""
    step = Step()
    for line in lines:
        word, _, rest = line.partition(" ")
        seat, _, text = rest.partition(" ")
        try:
            if word == "option":
                step.options.setdefault(seats[seat], []).append(text)
            elif word == "send":
                step.told.append((seats[seat], text))
            elif word == "show":
                step.told.append((None, rest))
            elif word == "ask":
                step.asked = [seats[number] for number in rest.split() or [""]]
                return step
            elif word == "end":
                step.ranks = _ranks(rest.split(), len(seats))
                return step
            elif word == "illegal":
                step.illegal.setdefault(seats[seat], text)
            elif word == "score":
                step.scores[seats[seat]] = _score(text)
            elif line.strip():
                raise ValueError(
                    "a line begins with send, option, ask, illegal, score, show or end. "
                    "Write anything else to standard error"
                )
        except KeyError:
            raise _broken(line, f"it needs a seat from 0 to {len(seats) - 1}") from None
        except ValueError as error:
            raise _broken(line, str(error)) from None
    raise ProgramFailed("stopped writing before `ask` or `end`")


def _ranks(words: Sequence[str], seats: int) -> list[int]:
    if len(words) not in (0, seats) or not all(map(str.isdecimal, words)):
        raise ValueError(f"it needs a whole number for each of the {seats} seats, and 1 is best")
    return list(map(int, words))


def _score(text: str) -> float:
    try:
        score = float(text)
    except ValueError:
        score = math.nan
    if not math.isfinite(score):
        raise ValueError("a score is one finite number")
    return score


def _broken(line: str, rule: str) -> ProgramFailed:
    return ProgramFailed(f"wrote {line[:_QUOTED_CHARS]!r}, but {rule}")
