"""Arranges groups in blocks, and leaves out those that are stored.

A block has few enough bots that one worker can keep all their processes. Playing block by block
starts few processes, and puts many decisions in each message.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from arena.lineups import ALL_DEALS, Deals, Lineup
from arena.schedules.base import Groups
from arena.store.reader import ResultsReader
from arena.worker.messages import Batch, bots_in

_BLOCK_PROCESSES = 100
"""This many Python bots fit in a worker's default memory. Sampled line-ups depend on it."""
_BLOCK_GROUPS = 8192
_FIRST_PASS, _MAX_PASS = 4, 512


def block_bots(lineup_size: int) -> int:
    """The most bots in a block, as a multiple of the line-up's size.

    A bot needs one process for each rotation, and a line-up has as many rotations as bots.
    """
    return max(_BLOCK_PROCESSES // lineup_size**2, 2) * lineup_size


def missing_groups(results: ResultsReader, board: str, wanted: Mapping[Lineup, range]) -> Groups:
    """The groups of these deals that have not been begun."""
    return _missing(results, board, wanted, _merged(_tiles(wanted)))


def missing_in_order(
    results: ResultsReader, board: str, lineups: Sequence[Lineup], counters: range
) -> Groups:
    """The same, one line-up after another, so that few workers start each line-up's bots."""
    blocks = [[Deals(lineup, counters) for lineup in lineups]]
    return _missing(results, board, dict.fromkeys(lineups, counters), blocks)


def _missing(
    results: ResultsReader,
    board: str,
    wanted: Mapping[Lineup, range],
    blocks: Iterable[list[Deals]],
) -> Groups:
    stored = set(results.lineups(board)) & wanted.keys()
    matches = sum(len(counters) * lineup.rotations for lineup, counters in wanted.items())
    for lineup in stored:
        counters = wanted[lineup]
        matches -= results.count(lineup, counters.stop) - results.count(lineup, counters.start)
        matches -= len(results.failed(lineup, counters)) * lineup.rotations
    return Groups(board, not_begun(results, board, blocks, stored), matches)


def not_begun(
    results: ResultsReader, board: str, blocks: Iterable[list[Deals]], stored: Collection[Lineup]
) -> Iterator[Batch]:
    """Each block as a batch, without the deals that the `stored` line-ups have begun."""
    for block in blocks:
        left = []
        for lineup, counters in block:
            if lineup in stored:
                span = range(counters[0], counters[-1] + 1)
                begun = results.failed(lineup, span).union(*_played(results, lineup, span))
                counters = [counter for counter in counters if counter not in begun]
            if counters:
                left.append(Deals(lineup, counters))
        if left:
            yield Batch(board, left)


def incomplete_groups(results: ResultsReader, board: str, field: Collection[str]) -> list[Batch]:
    """The missing rotations of the groups that are partly stored. The first release left such."""
    by_rotations: defaultdict[tuple[int, ...], list[Deals]] = defaultdict(list)
    for lineup in results.lineups(board):
        if set(lineup.members) <= set(field):
            played = _played(results, lineup, ALL_DEALS)
            counters = defaultdict[tuple[int, ...], list[int]](list)
            partly = set.union(*played) - set.intersection(*played)
            for counter in sorted(partly - results.failed(lineup, ALL_DEALS)):
                missing = (rotation for rotation, done in enumerate(played) if counter not in done)
                counters[tuple(missing)].append(counter)
            for rotations, lacking in counters.items():
                by_rotations[rotations].append(Deals(lineup, lacking))
    return [Batch(board, deals, rotations) for rotations, deals in by_rotations.items()]


def _played(results: ResultsReader, lineup: Lineup, counters: range) -> list[set[int]]:
    return [results.played(lineup, rotation, counters) for rotation in range(lineup.rotations)]


def _tiles(wanted: Mapping[Lineup, range]) -> Iterator[list[Deals]]:
    """Cuts the field into parts, and yields the line-ups of each combination of parts.

    Every line-up gets some deals before any gets more, so that an early stop leaves them even.
    """
    bots = sorted({bot for lineup in wanted for bot in lineup.members})
    size = max((lineup.rotations for lineup in wanted), default=1)
    part_size = len(bots) if len(bots) <= block_bots(size) else block_bots(size) // size
    part = {bot: index // part_size for index, bot in enumerate(bots)}
    tiles: defaultdict[tuple[int, ...], list[Lineup]] = defaultdict(list)
    # Ids are hashes, so in their order the matches that are in play together spread over all bots.
    for lineup in sorted(wanted, key=lambda lineup: lineup.id):
        first, *others = (part[bot] for bot in lineup.members)
        # Every second row runs backwards, so that each tile shares a part with the one before.
        tiles[first, *(-other if first % 2 else other for other in others)].append(lineup)
    start, longest = 0, max(map(len, wanted.values()), default=0)
    while start < longest:
        stop = start + min(max(start, _FIRST_PASS), _MAX_PASS)
        for _, lineups in sorted(tiles.items()):
            tile = (Deals(lineup, wanted[lineup][start:stop]) for lineup in lineups)
            if left := [deals for deals in tile if deals.counters]:
                yield left
        start = stop


def _merged(tiles: Iterable[list[Deals]]) -> Iterator[list[Deals]]:
    """Joins neighbouring tiles for as long as their bots fit in one block."""
    block: list[Deals] = []
    bots, groups = set[str](), 0
    for tile in tiles:
        is_too_wide = len(bots | bots_in(tile)) > block_bots(tile[0].lineup.rotations)
        if block and (is_too_wide or groups >= _BLOCK_GROUPS):
            yield block
            block, bots, groups = [], set(), 0
        block += tile
        bots |= bots_in(tile)
        groups += sum(len(counters) for _, counters in tile)
    if block:
        yield block
