"""The random numbers of a match. All of them are derived from its deal."""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy, deepcopy
from functools import partial
from hashlib import blake2b
from itertools import chain, count
from struct import Struct
from typing import Any, Self, TypeVar

T = TypeVar("T")

_NUMBERS_PER_BLOCK = 8
_unpack = Struct(f"<{_NUMBERS_PER_BLOCK}Q").unpack


def deal_from_seed(seed: str | int) -> bytes:
    """The deal of a single match with this seed. The number 7 and the text "7" are equal seeds."""
    return blake2b(str(seed).encode("utf-8", "surrogatepass"), digest_size=16).digest()


def _block(deal: bytes, stream: str, number: int) -> tuple[int, ...]:
    return _unpack(blake2b(f"{stream}/{number * _NUMBERS_PER_BLOCK}".encode(), key=deal).digest())


def uint64_stream(deal: bytes, stream: str) -> Iterator[int]:
    """Yields the 64-bit numbers of one stream of the deal. This is faster than using a Chance."""
    return chain.from_iterable(map(partial(_block, deal, stream), count()))


class Chance:
    """Named streams of random numbers, each a keyed hash of the deal.

    A draw from one stream does not affect any other. Give each source of luck its own stream, such
    as one for each seat's dice. Then the matches of a group have the same luck even after their
    bots choose differently. Stored replays depend on these numbers, so the method must not change.
    """

    def __init__(self, deal: bytes) -> None:
        self._deal = deal
        self._blocks: dict[str, int] = {}
        """How many blocks of numbers each stream has generated."""
        self._left: dict[str, list[int]] = {}
        """The unused numbers of each stream's current block, in reverse order."""

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        # By default deepcopy visits every number, which would be most of the cost of a clone.
        memo[id(self._blocks)] = self._blocks.copy()
        memo[id(self._left)] = {stream: left.copy() for stream, left in self._left.items()}
        duplicate = copy(self)
        duplicate.__dict__ = deepcopy(self.__dict__, memo)
        return duplicate

    def below(self, stream: str, bound: int) -> int:
        """The stream's next number, from 0 to `bound` - 1."""
        left = self._left.get(stream)
        if not left:
            number = self._blocks.get(stream, 0)
            self._blocks[stream] = number + 1
            left = self._left[stream] = list(_block(self._deal, stream, number)[::-1])
        # Every draw uses one 64-bit number, whatever its bound. The bias is below bound / 2**64.
        return left.pop() % bound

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
