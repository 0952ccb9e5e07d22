"""Finds a way in which hidden cards may have moved, given all that was seen of them.

Each card starts in a lane of its own. Public moves, such as a draw or a swap, carry a lane with its
card, so cards change lanes only in a *mix*: a shuffle or a discard that was made in secret. An
*epoch* is the time between two mixes.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import permutations
from typing import Generic, NamedTuple, TypeVar

from engine.chance import Chance

Kind = TypeVar("Kind", bound=int)

_OPEN = 0
"""In a guess, a lane whose card nothing has settled yet. Any other holds the bit of a kind."""


class _Guess(NamedTuple):
    epoch: int
    cards: tuple[int, ...]
    before: "_Guess | None" = None
    sources: tuple[int, ...] = ()
    """For each lane of the mix that began this epoch, the lane that its card came from."""


class Lanes(Generic[Kind]):
    """Tell it what happened, in order, and then `draw` as often as you like."""

    def __init__(self, pool: Sequence[Kind], stream: str, rivals: Sequence[Kind] = ()) -> None:
        """The lanes hold the cards of `pool`. The two `rivals` are never found `together`."""
        self._stream = stream
        self._kinds = {1 << kind: kind for kind in pool}
        self._pool = Counter(1 << kind for kind in pool)
        self._unique = sum(bit for bit, count in self._pool.items() if count == 1)
        self._rivals = [1 << kind for kind in rivals]
        self._anything = [sum(self._pool)] * len(pool)
        self._mixes: list[tuple[int, ...]] = []
        self._evidence = [self._anything.copy()]
        """For each epoch and lane, a bit for each kind that may be there."""
        self._together: list[set[tuple[int, ...]]] = [set()]

    def saw(self, lane: int, kind: int) -> None:
        self._evidence[-1][lane] = 1 << kind

    def confine(self, rival: int, lanes: Collection[int]) -> None:
        """The rival is in one of these lanes."""
        for lane in range(len(self._anything)):
            if lane not in lanes:
                self._evidence[-1][lane] &= ~(1 << rival)

    def together(self, lanes: Collection[int]) -> None:
        self._together[-1].update(permutations(lanes, 2))

    def mix(self, lanes: Sequence[int]) -> None:
        self._mixes.append(tuple(lanes))
        self._evidence.append(self._anything.copy())
        self._together.append(set())

    def draw(self, chance: Chance) -> list[list[Kind]]:
        """For each epoch, the card in each lane."""
        guess = self._search(chance)
        unplaced = self._pool - Counter(guess.cards)
        spare = chance.shuffled(self._stream, unplaced.elements())
        epochs = [[self._kinds[card or spare.pop()] for card in guess.cards]]
        while guess.before:
            cards = epochs[-1].copy()
            for lane, source in zip(self._mixes[guess.epoch - 1], guess.sources, strict=True):
                cards[source] = epochs[-1][lane]
            epochs.append(cards)
            guess = guess.before
        return epochs[::-1]

    @cached_property
    def _allowed(self) -> list[list[int]]:
        """The evidence, with all that later epochs tell of earlier ones. It prunes the search."""
        epochs = []
        later = self._anything
        for evidence, mix in zip(self._evidence[::-1], [*self._mixes[::-1], ()], strict=True):
            allowed = [now & then for now, then in zip(evidence, later, strict=True)]
            placed = sum(self._kinds.keys() & allowed) & self._unique
            allowed = [kinds if kinds in self._kinds else kinds & ~placed for kinds in allowed]
            epochs.append(allowed)
            later = allowed.copy()
            mixed = 0
            for lane in mix:
                mixed |= allowed[lane]
            for lane in mix:
                later[lane] = mixed
        return epochs[::-1]

    def _search(self, chance: Chance) -> _Guess:
        """Depth first and in random order. What really happened fits, so something is found."""
        tried = set()
        for opening in self._openings(chance):
            stack = [opening]
            while stack:
                guess = stack.pop()
                if guess[:2] in tried or not self._keeps_rivals_apart(guess):
                    continue
                if guess.epoch == len(self._mixes):
                    return guess
                tried.add(guess[:2])
                stack += chance.shuffled(self._stream, self._after_mix(guess))
        raise ValueError("These events can't all have happened in one match.")

    def _openings(self, chance: Chance) -> Iterator[_Guess]:
        """The rivals are placed at once, since every epoch has something to say about them."""
        allowed = self._allowed[0]
        seen = [kinds if kinds in self._kinds else _OPEN for kinds in allowed]
        places = self._rival_places.copy()
        while places:
            cards = seen.copy()
            lanes = places.pop(chance.below(self._stream, len(places)))
            for lane, rival in zip(lanes, self._rivals, strict=True):
                cards[lane] = rival
            yield _Guess(0, tuple(cards))

    @cached_property
    def _rival_places(self) -> list[tuple[int, ...]]:
        places: list[tuple[int, ...]] = [()]
        for rival in self._rivals:
            lanes = [lane for lane, kinds in enumerate(self._allowed[0]) if kinds & rival]
            places = [(*taken, lane) for taken in places for lane in lanes if lane not in taken]
        return places

    def _keeps_rivals_apart(self, guess: _Guess) -> bool:
        return tuple(map(guess.cards.index, self._rivals)) not in self._together[guess.epoch]

    def _after_mix(self, guess: _Guess) -> Iterator[_Guess]:
        mix, allowed = self._mixes[guess.epoch], self._allowed[guess.epoch + 1]
        for sources in permutations(mix):
            cards = list(guess.cards)
            for lane, source in zip(mix, sources, strict=True):
                cards[lane] = guess.cards[source]
            if all(self._settle(cards, lane, allowed[lane]) for lane in mix):
                yield _Guess(guess.epoch + 1, tuple(cards), guess, sources)

    def _settle(self, cards: list[int], lane: int, allowed: int) -> bool:
        """Whether the lane's card can be an allowed one. If only one kind is, it becomes that."""
        if cards[lane] != _OPEN:
            return bool(cards[lane] & allowed)
        if allowed in self._kinds:
            cards[lane] = allowed
            return cards.count(allowed) <= self._pool[allowed]
        return bool(allowed & ~(sum(set(cards)) & self._unique))
