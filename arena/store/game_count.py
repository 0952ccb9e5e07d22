"""Tells which of a line-up's matches are the same game. Whatever counts games uses this."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from hashlib import blake2b

from arena.lineups import Lineup
from arena.store.reader import ResultsReader
from arena.store.records import StoredMatch
from leaderboards.rating.repeats import NEGLIGIBLE, Repeats


class GameCount:
    """Matches are the same game if the same bots made the same moves in the same seats.

    They also have the same start. Its moves, even random ones, are not among a match's choices.
    """

    def __init__(self, store: ResultsReader, board: str) -> None:
        self._pool = store.pool(board)
        self.shows_luck = False
        """Whether the same moves have ended differently. Then no match is a repeat.

        In a short game of luck, such as a hand of poker, different deals often have the same moves.
        """
        self._short_can_repeat = board in store.boards_without_secrets()
        """Whether a match with fewer than two decisions a seat can be a repeat.

        With secrets it can't: a bot that always folds at once hides the luck of the cards. Nor can
        it once a bot has varied, since in rock-paper-scissors the mix of moves is the strategy.
        """
        self._times = Counter[Hashable]()
        self._endings: dict[Hashable, object] = {}
        self._short_moves: dict[Hashable, bytes] = {}
        self._matches = self._faults = 0
        self._copies, self._pairs = Counter[bool](), Counter[bool]()
        """Each is counted apart for the matches that are short, and those that are not."""

    def add(self, matches: Iterable[StoredMatch]) -> None:
        for match in matches:
            self._matches += 1
            if any(seat.fault for seat in match.seats):
                self._faults += 1
                continue
            setting, moves = game = self._game(match)
            ending = [(seat.role, seat.rank, seat.score) for seat in match.seats]
            self.shows_luck |= self._endings.setdefault(game, ending) != ending
            if is_short := _is_short(match):
                has_varied = self._short_moves.setdefault(setting, moves) != moves
                self._short_can_repeat &= bool(moves) and not has_varied
            self._copies[is_short] += self._times[game] > 0
            self._pairs[is_short] += self._times[game]
            self._times[game] += 1

    @property
    def repeats(self) -> Repeats:
        kinds = [is_short for is_short in (False, True) if self._can_repeat(is_short)]
        copies, pairs = (sum(each[kind] for kind in kinds) for each in (self._copies, self._pairs))
        distinct = self._matches - self._faults - copies
        return Repeats(self._matches, self._faults, distinct, self._matches + 2 * pairs)

    def label(self, match: StoredMatch) -> str | None:
        """Text that is equal for matches that are the same game, or None if it is no repeat."""
        if not self._can_repeat(_is_short(match)) or self._times[game := self._game(match)] < 2:
            return None
        return "g" + blake2b(repr(game).encode(), digest_size=8).hexdigest()

    def _can_repeat(self, is_short: bool) -> bool:
        return not self.shows_luck and (self._short_can_repeat or not is_short)

    def _game(self, match: StoredMatch) -> tuple[Hashable, bytes]:
        seating = tuple((seat.bot, seat.version) for seat in match.seats)
        return (self._pool.number(match.id.counter), seating), match.packed_choices


def _is_short(match: StoredMatch) -> bool:
    return sum(seat.decisions for seat in match.seats) < 2 * len(match.seats)


def find_repeats(store: ResultsReader, deals: Mapping[Lineup, range]) -> dict[Lineup, GameCount]:
    """Those line-ups of one board that repeat their games in these deals.

    Luck is a fact about the board, so there are none if any line-up shows it.
    """
    found = {}
    for lineup, counters in deals.items():
        if _has_same_moves(store, lineup, counters):
            count = GameCount(store, lineup.board)
            for group in store.complete_groups(lineup, counters):
                count.add(group)
                if count.shows_luck:
                    return {}
            if count.repeats.weight <= NEGLIGIBLE:
                found[lineup] = count
    return found


def _has_same_moves(store: ResultsReader, lineup: Lineup, deals: range) -> bool:
    """A quick test of whether enough matches have the same moves to matter, whoever made them."""
    query = "SELECT choices FROM matches WHERE lineup = ? AND counter < ?"
    times = Counter(map(hash, store.sql.execute(query, [lineup.id, deals.stop])))
    squares = sum(count**2 for count in times.values())
    return Repeats(times.total(), squares=squares).weight <= NEGLIGIBLE
