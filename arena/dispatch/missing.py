"""Finds which matches of a quota are not stored, in an order that suits the workers."""

from collections.abc import Callable, Iterator, Mapping

from arena.lineups import Deals, Lineup, Quota
from arena.store.reader import ResultsReader
from arena.worker.messages import Batch

_FIRST_PASS = 4
_MAX_PASS = 512
"""Many deals of one line-up together keep few processes in play, each with large messages."""


def count_missing(store: ResultsReader, quota: Quota) -> int:
    return sum(
        groups * lineup.rotations - store.count(lineup, groups) for lineup, groups in quota.items()
    )


def unplayed_deals(
    store: ResultsReader, wanted: Mapping[Lineup, range], follow: Callable[[Batch], None]
) -> Iterator[Deals]:
    """The deals of which nothing is stored. The rest of a group that is begun goes to `follow`."""
    for lineup, counters in _in_passes(wanted):
        played = [store.played(lineup, rotation, counters) for rotation in range(lineup.rotations)]
        begun = set().union(*played)
        for rotation, done in enumerate(played):
            if rest := sorted(begun - done):
                follow(Batch(lineup.board, rotation, [Deals(lineup, rest)]))
        if not begun:
            yield Deals(lineup, counters)
        elif fresh := [counter for counter in counters if counter not in begun]:
            yield Deals(lineup, fresh)


def _in_passes(wanted: Mapping[Lineup, range]) -> Iterator[tuple[Lineup, range]]:
    """Some deals of every line-up before more of any, so that an early stop leaves them even."""
    bots = sorted({bot for lineup in wanted for bot in lineup.members})
    places = {bot: f"{index:016b}" for index, bot in enumerate(bots)}

    def z_order(lineup: Lineup) -> list[tuple[str, ...]]:
        """Pairs that are near in this order share bots, whatever length of it is looked at.

        Larger line-ups would share just one or two, for whose room all the others would wait.
        """
        if len(lineup.members) > 2:
            return []
        return list(zip(*(places[bot] for bot in lineup.members), strict=True))

    left = [(lineup, wanted[lineup]) for lineup in sorted(wanted, key=z_order)]
    size = _FIRST_PASS
    while left := [(lineup, counters) for lineup, counters in left if counters]:
        yield from ((lineup, counters[:size]) for lineup, counters in left)
        left = [(lineup, counters[size:]) for lineup, counters in left]
        size = min(16 * size, _MAX_PASS)
