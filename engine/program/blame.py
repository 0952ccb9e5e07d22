"""Finds the answers that made a game's program fail, by playing again without them."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from enum import Enum, auto
from itertools import islice

from engine.program.protocol import Answers

_MOST_FOR_A_SEAT = 8

Survives = Callable[[Answers], bool]


class Retrial(Enum):
    """What becomes of a match that failed, when it is played again with some other answers."""

    FAILS = auto()
    ENDS_EARLIER = auto()
    PASSES = auto()


def harmless_answers(
    answers: Answers, substitutes: Mapping[int, Sequence[str]], tries: int, survives: Survives
) -> Answers | None:
    """The answers with some replaced, so that the program survives. None if that was not found.

    `substitutes` has the texts to try for each seat that is suspected.
    """
    others = (tried for tried in _variations(answers, substitutes) if tried != answers)
    return next(filter(survives, islice(others, tries)), None)


def harmful_seats(answers: Answers, harmless: Answers, survives: Survives) -> list[int]:
    """The seats whose own answer makes the program fail, even when the others are harmless."""
    changed = [seat for seat in answers if answers[seat] != harmless[seat]]
    return [seat for seat in changed if not survives({**harmless, seat: answers[seat]})]


def earlier_culprits(suspects: list[int], retry: Callable[[Collection[int]], Retrial]) -> list[int]:
    """The seats without whose unlisted answers the match does not fail.

    `retry` plays the whole match again, with the unlisted answers of some seats replaced.
    """
    results = {seat: retry([seat]) for seat in suspects}
    for cure in (Retrial.PASSES, Retrial.ENDS_EARLIER):  # The first is the better evidence.
        if guilty := [seat for seat in suspects if results[seat] is cure]:
            return guilty
    return suspects if len(suspects) > 1 and retry(suspects) is not Retrial.FAILS else []


def _variations(answers: Answers, substitutes: Mapping[int, Sequence[str]]) -> Iterator[Answers]:
    """First all the suspects are replaced at once, and then one at a time."""
    for together in [list(substitutes), *([seat] for seat in substitutes if len(substitutes) > 1)]:
        most = max(len(substitutes[seat]) for seat in together)
        for number in range(min(most, _MOST_FOR_A_SEAT)):
            others = {s: substitutes[s][number % len(substitutes[s])] for s in together}
            yield {**answers, **others}
