"""Finds a way in which hidden cards may have moved, given all that was seen of them.

Each card starts in a lane of its own. Public moves, such as a draw or a swap, carry a lane with its
card, so cards change lanes only in a *mix*: a shuffle or a discard that was made in secret. An
*epoch* is the time between two mixes.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import permutations
from typing import Generic, TypeVar

from engine.chance import Chance

Kind = TypeVar("Kind", bound=int)

_OPEN = 0
"""In a guess, a lane whose card nothing has settled yet. Any other holds the bit of a kind."""
_DeadEnds = dict[int, list[dict[int, int]]]
"""For each epoch, cards by lane that can't all be there."""


@dataclass(slots=True)
class _Guess:
    """The cards of one epoch."""

    cards: list[int]
    sources: dict[int, int]
    """For each lane of the mix that began the epoch, the lane that its card came from."""
    untried: list[tuple[int, ...]] = field(default_factory=list)
    """Ways in which the next mix may go."""
    conflict_set: set[int] = field(default_factory=set)
    """The lanes whose cards have made the ways tried so far fail."""

    def blame(self, after: "_Guess") -> None:
        """Learns from the failure of a guess that followed this one."""
        if after.conflict_set.isdisjoint(after.sources):  # No other way of mixing would help.
            self.conflict_set, self.untried = after.conflict_set, []
        else:
            self.conflict_set |= {after.sources.get(lane, lane) for lane in after.conflict_set}


class HiddenCardSolver(Generic[Kind]):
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
        path = self._search(chance)
        unplaced = self._pool - Counter(path[-1].cards)
        spare = chance.shuffled(self._stream, unplaced.elements())
        epochs = [[self._kinds[card or spare.pop()] for card in path[-1].cards]]
        for guess in path[:0:-1]:
            cards = epochs[-1].copy()
            for lane, source in guess.sources.items():
                cards[source] = epochs[-1][lane]
            epochs.append(cards)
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

    def _search(self, chance: Chance) -> list[_Guess]:
        """Depth first and in random order. What really happened fits, so something is found.

        A dead end notes the few cards that caused it. The search then backs up to the last mix
        that moved one of them, and never again goes on from those cards in those lanes.
        """
        nogoods: _DeadEnds = defaultdict(list)
        for guess in self._openings(chance):
            path: list[_Guess] = []
            while True:
                epoch = len(path)
                if conflict_set := self._objection(guess, epoch, nogoods):
                    guess.conflict_set = conflict_set
                    self._back_up(path, guess, nogoods)
                    if not path:
                        break
                else:
                    path.append(guess)
                    if epoch == len(self._mixes):
                        return path
                    guess.untried = chance.shuffled(self._stream, permutations(self._mixes[epoch]))
                guess = self._next_guess(path)
        raise ValueError("These events can't all have happened in one match.")

    def _next_guess(self, path: list[_Guess]) -> _Guess:
        last = path[-1]
        sources = dict(zip(self._mixes[len(path) - 1], last.untried.pop(), strict=True))
        cards = last.cards.copy()
        for lane, source in sources.items():
            cards[lane] = last.cards[source]
        return _Guess(cards, sources)

    def _back_up(self, path: list[_Guess], failed: _Guess, nogoods: _DeadEnds) -> None:
        while path:
            path[-1].blame(failed)
            if path[-1].untried:
                return
            failed = path.pop()
            allowed = self._allowed[len(path)]
            # A lane with only one kind allowed is the same in every guess.
            failed.conflict_set = {
                lane for lane in failed.conflict_set if allowed[lane] not in self._kinds
            }
            nogoods[len(path)].append({lane: failed.cards[lane] for lane in failed.conflict_set})

    def _objection(self, guess: _Guess, epoch: int, nogoods: _DeadEnds) -> set[int] | None:
        """The lanes that rule the guess out, if any. It settles cards that can be only one kind."""
        cards, allowed = guess.cards, self._allowed[epoch]
        for lane in guess.sources:
            kinds = allowed[lane]
            if not (cards[lane] or ~(sum(set(cards)) & self._unique)) & kinds:
                return {lane}
            if cards[lane] == _OPEN and kinds in self._kinds:
                if cards.count(kinds) == self._pool[kinds]:
                    return set(range(len(cards)))
                cards[lane] = kinds
        rivals = tuple(map(cards.index, self._rivals))
        if rivals in self._together[epoch]:
            return set(rivals)
        for dead_end in nogoods.get(epoch, ()):
            if all(cards[lane] == card for lane, card in dead_end.items()):
                return set(dead_end)
        return None

    def _openings(self, chance: Chance) -> Iterator[_Guess]:
        """The rivals are placed at once, since every epoch has something to say about them."""
        allowed = self._allowed[0]
        seen = [kinds if kinds in self._kinds else _OPEN for kinds in allowed]
        places = self._rival_places.copy() if all(allowed) else []
        while places:
            cards = seen.copy()
            lanes = places.pop(chance.below(self._stream, len(places)))
            for lane, rival in zip(lanes, self._rivals, strict=True):
                cards[lane] = rival
            yield _Guess(cards, {})

    @cached_property
    def _rival_places(self) -> list[tuple[int, ...]]:
        places: list[tuple[int, ...]] = [()]
        for rival in self._rivals:
            lanes = [lane for lane, kinds in enumerate(self._allowed[0]) if kinds & rival]
            places = [(*taken, lane) for taken in places for lane in lanes if lane not in taken]
        return places
