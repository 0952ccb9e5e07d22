"""Who meets whom in a Swiss tournament. Stored brackets depend on this, so it must never change."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain, groupby

from arena.schedules.knockout import TieSource
from leaderboards.rating.bracket import BYE, Contestant, Seed, Stage, SwissRow, Tie, TieEnding

_Pair = tuple[Contestant, Contestant]


def swiss_stages(
    seeds: Sequence[Seed], rounds: int, tie_between: TieSource
) -> tuple[list[Stage], list[SwissRow]]:
    """The rounds up to the first that is not finished, and the table of the finished ones."""
    stages: list[Stage] = []
    record = _Record(seeds)
    for number in range(1, rounds + 1):
        ties = [
            tie_between(number, first, second)
            if isinstance(first, Seed) and isinstance(second, Seed)
            else Tie(first, second, (), TieEnding.BYE, first)
            for first, second in record.next_pairs()
        ]
        stages.append(Stage(f"Round {number}", ties))
        if not stages[-1].is_finished:
            break
        for tie in ties:
            record.add(tie)
    return stages, record.table()


class _Record:
    """The points of the bots, and whom each has met. A bye is an opponent that never scores."""

    def __init__(self, seeds: Sequence[Seed]) -> None:
        self._seeds = seeds
        self._points: defaultdict[Contestant, float] = defaultdict(float)
        self._group_lead: Counter[Contestant] = Counter()
        self._met: defaultdict[Contestant, list[Contestant]] = defaultdict(list)

    def add(self, tie: Tie) -> None:
        for bot, other in (tie.contestants, tie.contestants[::-1]):
            self._points[bot] += 0.5 if tie.winner is None else tie.winner == bot
            self._group_lead[bot] += tie.groups_won(bot) - tie.groups_won(other)
            self._met[bot].append(other)

    def table(self) -> list[SwissRow]:
        def merits(seed: Seed) -> tuple[float, float, int]:
            buchholz = sum((self._points[other] for other in self._met[seed]), 0.0)
            return self._points[seed], buchholz, self._group_lead[seed]

        # The sort is stable, so the higher seed comes first where all else is equal.
        ranked = sorted(self._seeds, key=merits, reverse=True)
        return [SwissRow(rank, seed, *merits(seed)) for rank, seed in enumerate(ranked, 1)]

    def next_pairs(self) -> list[_Pair]:
        """Each bot, from the top, meets the nearest one in the order that it has not met."""
        ranked = sorted(self._seeds, key=self._points.__getitem__, reverse=True)
        order: list[Contestant] = [*ranked, BYE]
        place = {bot: number for number, bot in enumerate(order)}
        pairs: list[_Pair] = []
        if len(ranked) % 2:
            resting = min(reversed(ranked), key=lambda seed: self._met[seed].count(BYE))
            ranked.remove(resting)
            pairs.append((resting, BYE))
        waiting, unpaired = self._pairing_order(ranked), []
        while waiting:
            bot = waiting.pop(0)
            if other := next((other for other in waiting if self._is_new(bot, other)), None):
                waiting.remove(other)
                pairs.append((bot, other))
            else:
                unpaired.append(bot)
        for bot, other in zip(unpaired[::2], unpaired[1::2], strict=True):
            self._fit_in(bot, other, pairs)
        pairs = [(a, b) if place[a] < place[b] else (b, a) for a, b in pairs]
        return sorted(pairs, key=lambda pair: (BYE in pair, place[pair[0]]))

    def _pairing_order(self, ranked: Sequence[Seed]) -> list[Seed]:
        """Among bots with equal points, each of the top half is followed by one of the bottom half.

        If their number is odd, the last of them joins the bots with the next lower points.
        """
        order: list[Seed] = []
        level: list[Seed] = []
        for _, equals in groupby(ranked, self._points.__getitem__):
            level += equals
            half = len(level) // 2
            order += chain.from_iterable(zip(level[:half], level[half : 2 * half], strict=True))
            level = level[2 * half :]
        return order

    def _fit_in(self, bot: Seed, other: Seed, pairs: list[_Pair]) -> None:
        """Gives two bots that have met new opponents, by splitting the lowest pair that allows it.

        One always does while each has met fewer than half of the field. Otherwise they meet again.
        """
        for index in reversed(range(len(pairs))):
            for first, second in (pairs[index], pairs[index][::-1]):
                if self._is_new(bot, first) and self._is_new(other, second):
                    pairs[index : index + 1] = [(bot, first), (other, second)]
                    return
        pairs.append((bot, other))

    def _is_new(self, bot: Contestant, other: Contestant) -> bool:
        return other not in self._met[bot]
