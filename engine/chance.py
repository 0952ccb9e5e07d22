"""All the luck of a match, drawn from its deal."""

from collections.abc import Iterable, Sequence
from copy import copy, deepcopy
from hashlib import blake2b
from struct import Struct
from typing import Any, Self, TypeVar

T = TypeVar("T")

_WORDS_IN_A_BLOCK = 8
_words = Struct(f"<{_WORDS_IN_A_BLOCK}Q").unpack


def deal_from_seed(seed: str | int) -> bytes:
    """The deal of a single match with this seed. The number 7 and the text "7" are one seed."""
    return blake2b(str(seed).encode("utf-8", "surrogatepass"), digest_size=16).digest()


class Chance:
    """Named streams of random numbers, each a keyed hash of the deal.

    A draw from one stream never moves another. Give each source of luck its own, such as one for
    each seat's dice, and the matches of a group stay alike after their players diverge.
    Stored replays depend on every number drawn here, so the method can never change.
    """

    def __init__(self, deal: bytes) -> None:
        self._deal = deal
        self._drawn: dict[str, int] = {}
        self._blocks: dict[str, tuple[int, ...]] = {}

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        # Left to itself, deepcopy visits every number, which is most of the cost of a clone.
        for table in (self._drawn, self._blocks):
            memo[id(table)] = table.copy()
        twin = copy(self)
        twin.__dict__ = deepcopy(self.__dict__, memo)
        return twin

    def below(self, stream: str, bound: int) -> int:
        """The stream's next number, from 0 to `bound` - 1."""
        drawn = self._drawn.get(stream, 0)
        self._drawn[stream] = drawn + 1
        place = drawn % _WORDS_IN_A_BLOCK
        if not place:
            block = blake2b(f"{stream}/{drawn}".encode(), key=self._deal)
            self._blocks[stream] = _words(block.digest())
        # One 64-bit word for each draw keeps streams in step. Its bias is below bound / 2**64.
        return self._blocks[stream][place] % bound

    def die(self, stream: str) -> int:
        """A throw of an ordinary die."""
        return 1 + self.below(stream, 6)

    def choice(self, stream: str, items: Sequence[T]) -> T:
        return items[self.below(stream, len(items))]

    def shuffled(self, stream: str, items: Iterable[T]) -> list[T]:
        pile = list(items)
        for last in range(len(pile) - 1, 0, -1):
            other = self.below(stream, last + 1)
            pile[last], pile[other] = pile[other], pile[last]
        return pile
