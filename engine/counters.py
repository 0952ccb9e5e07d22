"""Checks the numbers that a bot adds to its matches, such as the tokens that it has used."""

from collections.abc import Callable, Mapping

MAX_NAMES, MAX_NAME_CHARS, MAX_AMOUNT = 16, 32, 1e15
DROPPED = "dropped counts"
"""A count that breaks a limit adds 1 to this counter, so that its author sees it."""

Counts = Mapping[str, float]


class ProcessCounts:
    """What one bot process has counted, whether or not its answers were played."""

    def __init__(self) -> None:
        self._names: set[str] = set()
        self._totals: dict[str, float] = {}

    def accept(self, given: Counts, clean: Callable[[str], str]) -> Counts:
        """Returns an answer's counts within the limits. `clean` must leave a name as it is."""
        kept = {}
        for name in sorted(given)[: 2 * MAX_NAMES]:
            is_new = name not in self._names and len(self._names) < MAX_NAMES
            if is_new and 0 < len(name) <= MAX_NAME_CHARS and clean(name) == name:
                self._names.add(name)
            if name in self._names and abs(given[name]) <= MAX_AMOUNT:
                kept[name] = given[name]
        if dropped := len(given) - len(kept):
            kept[DROPPED] = kept.get(DROPPED, 0) + dropped
        add_counts(self._totals, kept)
        return kept

    def take_totals(self) -> Counts:
        """The totals since the last call."""
        totals, self._totals = self._totals, {}
        return totals


def add_counts(totals: dict[str, float], counts: Counts) -> None:
    for name, amount in counts.items():
        totals[name] = totals.get(name, 0) + amount
