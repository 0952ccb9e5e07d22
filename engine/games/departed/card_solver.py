"""Draws a history of the hidden cards that agrees with all that one seat has seen of them.

This is a constraint problem. Each card is a variable, and its value is the card's kind. A public
move, such as a draw or a swap, takes the variable along with the card. So values move between
variables only in a hidden shuffle, which here includes a secret discard. An epoch is the time
between two shuffles. The search uses conflict-directed backjumping and records nogoods.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import permutations
from typing import Generic, TypeVar

from engine.chance import Chance

Kind = TypeVar("Kind", bound=int)

_UNASSIGNED = 0
"""The value of a variable that is still free. Any other value is the bit of a kind."""
_Nogoods = dict[int, list[dict[int, int]]]
"""For each epoch, the partial assignments that are known to lead to no solution."""


@dataclass(slots=True)
class _Assignment:
    """The value of each variable in one epoch."""

    cards: list[int]
    sources: dict[int, int]
    """For each variable in the shuffle that began the epoch, the one that had its card before."""
    untried: list[tuple[int, ...]] = field(default_factory=list)
    """The permutations of the next shuffle that the search has not tried yet."""
    conflict_set: set[int] = field(default_factory=set)
    """The variables whose values made the permutations tried so far fail."""

    def learn_from(self, after: "_Assignment") -> None:
        """Learns from the failure of an assignment of the next epoch."""
        if after.conflict_set.isdisjoint(after.sources):  # No other permutation would help.
            self.conflict_set, self.untried = after.conflict_set, []
        else:
            self.conflict_set |= {
                after.sources.get(variable, variable) for variable in after.conflict_set
            }


class HiddenCardSolver(Generic[Kind]):
    """Give it the evidence in order. After that, each call of `draw` returns a new solution."""

    def __init__(self, pool: Sequence[Kind], stream: str, leaders: Sequence[Kind] = ()) -> None:
        """There is a variable for each card of `pool`. The two `leaders` never share a hand."""
        self._stream = stream
        self._kinds = {1 << kind: kind for kind in pool}
        self._pool = Counter(1 << kind for kind in pool)
        self._unique = sum(bit for bit, count in self._pool.items() if count == 1)
        self._leaders = [1 << kind for kind in leaders]
        self._anything = [sum(self._pool)] * len(pool)
        self._shuffles: list[tuple[int, ...]] = []
        self._evidence = [self._anything.copy()]
        """For each epoch and variable, a bit for each kind that may be there."""
        self._same_hand: list[set[tuple[int, ...]]] = [set()]

    def saw(self, variable: int, kind: int) -> None:
        self._evidence[-1][variable] = 1 << kind

    def restrict(self, leader: int, variables: Collection[int]) -> None:
        """Records that one of these variables is the leader."""
        for variable in range(len(self._anything)):
            if variable not in variables:
                self._evidence[-1][variable] &= ~(1 << leader)

    def share_hand(self, variables: Collection[int]) -> None:
        self._same_hand[-1].update(permutations(variables, 2))

    def shuffle(self, variables: Sequence[int]) -> None:
        self._shuffles.append(tuple(variables))
        self._evidence.append(self._anything.copy())
        self._same_hand.append(set())

    def draw(self, chance: Chance) -> list[list[Kind]]:
        """Returns the kind of each variable in each epoch."""
        path = self._search(chance)
        unplaced = self._pool - Counter(path[-1].cards)
        spare = chance.shuffled(self._stream, unplaced.elements())
        epochs = [[self._kinds[card or spare.pop()] for card in path[-1].cards]]
        for assignment in path[:0:-1]:
            cards = epochs[-1].copy()
            for variable, source in assignment.sources.items():
                cards[source] = epochs[-1][variable]
            epochs.append(cards)
        return epochs[::-1]

    @cached_property
    def _allowed(self) -> list[list[int]]:
        """The evidence of each epoch, narrowed by that of later epochs. It prunes the search."""
        epochs = []
        later = self._anything
        for evidence, shuffle in zip(
            self._evidence[::-1], [*self._shuffles[::-1], ()], strict=True
        ):
            allowed = [now & then for now, then in zip(evidence, later, strict=True)]
            placed = sum(self._kinds.keys() & allowed) & self._unique
            allowed = [kinds if kinds in self._kinds else kinds & ~placed for kinds in allowed]
            epochs.append(allowed)
            later = allowed.copy()
            possible = 0
            for variable in shuffle:
                possible |= allowed[variable]
            for variable in shuffle:
                later[variable] = possible
        return epochs[::-1]

    def _search(self, chance: Chance) -> list[_Assignment]:
        """Searches depth first, in random order. The true history fits, so a solution exists.

        At a conflict, the search jumps back to the last shuffle that moved a card of the conflict
        set. It records those cards as a nogood, so that it never tries them again.
        """
        nogoods: _Nogoods = defaultdict(list)
        for assignment in self._first_assignments(chance):
            path: list[_Assignment] = []
            while True:
                epoch = len(path)
                if conflict_set := self._conflict(assignment, epoch, nogoods):
                    assignment.conflict_set = conflict_set
                    self._backjump(path, assignment, nogoods)
                    if not path:
                        break
                else:
                    path.append(assignment)
                    if epoch == len(self._shuffles):
                        return path
                    assignment.untried = chance.shuffled(
                        self._stream, permutations(self._shuffles[epoch])
                    )
                assignment = self._next_assignment(path)
        raise ValueError("These events can't all have happened in one match.")

    def _next_assignment(self, path: list[_Assignment]) -> _Assignment:
        last = path[-1]
        sources = dict(zip(self._shuffles[len(path) - 1], last.untried.pop(), strict=True))
        cards = last.cards.copy()
        for variable, source in sources.items():
            cards[variable] = last.cards[source]
        return _Assignment(cards, sources)

    def _backjump(self, path: list[_Assignment], failed: _Assignment, nogoods: _Nogoods) -> None:
        while path:
            path[-1].learn_from(failed)
            if path[-1].untried:
                return
            failed = path.pop()
            allowed = self._allowed[len(path)]
            # A variable with only one kind allowed is the same in every assignment.
            failed.conflict_set = {
                variable for variable in failed.conflict_set if allowed[variable] not in self._kinds
            }
            nogoods[len(path)].append(
                {variable: failed.cards[variable] for variable in failed.conflict_set}
            )

    def _conflict(self, assignment: _Assignment, epoch: int, nogoods: _Nogoods) -> set[int] | None:
        """Returns the conflict set, if any. It assigns variables that allow only one kind."""
        cards, allowed = assignment.cards, self._allowed[epoch]
        for variable in assignment.sources:
            kinds = allowed[variable]
            if not (cards[variable] or ~(sum(set(cards)) & self._unique)) & kinds:
                return {variable}
            if cards[variable] == _UNASSIGNED and kinds in self._kinds:
                if cards.count(kinds) == self._pool[kinds]:
                    return set(range(len(cards)))
                cards[variable] = kinds
        leaders = tuple(map(cards.index, self._leaders))
        if leaders in self._same_hand[epoch]:
            return set(leaders)
        for nogood in nogoods.get(epoch, ()):
            if all(cards[variable] == card for variable, card in nogood.items()):
                return set(nogood)
        return None

    def _first_assignments(self, chance: Chance) -> Iterator[_Assignment]:
        """Assigns the leaders first, because every epoch has constraints on them."""
        allowed = self._allowed[0]
        seen = [kinds if kinds in self._kinds else _UNASSIGNED for kinds in allowed]
        places = self._leader_places.copy() if all(allowed) else []
        while places:
            cards = seen.copy()
            variables = places.pop(chance.below(self._stream, len(places)))
            for variable, leader in zip(variables, self._leaders, strict=True):
                cards[variable] = leader
            yield _Assignment(cards, {})

    @cached_property
    def _leader_places(self) -> list[tuple[int, ...]]:
        places: list[tuple[int, ...]] = [()]
        for leader in self._leaders:
            variables = [
                variable for variable, kinds in enumerate(self._allowed[0]) if kinds & leader
            ]
            places = [
                (*taken, variable)
                for taken in places
                for variable in variables
                if variable not in taken
            ]
        return places
