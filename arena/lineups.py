"""Line-ups, and what follows from one: its deals, who sits where, and the ids of its matches.

Stored results depend on every hash in this module, so none of them can ever change.
"""

import json
import re
import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import blake2b
from typing import NamedTuple

from engine.chance import Chance, deal_from_seed
from engine.errors import BadInput
from engine.game import Board

ALL_DEALS = range(1 << 62)
"""Every counter that a deal can have."""


def make_secret(seed: str | None) -> bytes:
    """A tournament's secret: 128 random bits, unless there is a seed."""
    return secrets.token_bytes(16) if seed is None else deal_from_seed(seed)


@dataclass(frozen=True)
class Lineup:
    """Bot versions that meet on a board. Each of its deals is played once in each rotation."""

    board: str
    members: tuple[str, ...]
    """NAME@VERSION of each, in order. Where the board has more slots, copies fill them."""
    rotations: int
    """One for each member, or just one if a remote bot is among them."""
    kept_digest: bytes | None = None
    """The hash that it had before a member was renamed, from which its id and deals still come."""
    series: str | None = None
    """Line-ups of the same series play the same deals. A process is kept from seeing a deal twice
    only within a line-up, so they must have no member in common."""

    @staticmethod
    def of(board: str, members: Iterable[str], series: str | None = None) -> "Lineup":
        ordered = tuple(sorted(members))
        return Lineup(board, ordered, len(ordered), series=series)

    def renamed(self, members: tuple[str, ...]) -> "Lineup":
        """The same line-up, with other names for its members."""
        plain = Lineup(self.board, members, self.rotations)
        return plain if plain.id == self.id else replace(plain, kept_digest=self._digest)

    @cached_property
    def _digest(self) -> bytes:
        series = [self.series] if self.series else []
        identity = json.dumps([self.board, self.members, self.rotations, *series])
        return self.kept_digest or blake2b(identity.encode(), digest_size=32).digest()

    @cached_property
    def id(self) -> int:
        return int.from_bytes(self._digest[:8]) >> 1

    @property
    def dealer(self) -> "Lineup":
        """The line-up whose hash gives the deals and the starts: this one, or its series."""
        return Lineup(self.board, (self.series,), rotations=0) if self.series else self

    def deal(self, secret: bytes, counter: int) -> bytes:
        data = self.dealer._digest + counter.to_bytes(8)
        return blake2b(data, key=secret, digest_size=16).digest()

    def seating(self, board: Board, deal: bytes, rotation: int) -> list[int]:
        """The index of the member in each seat. Over a group, each plays each slot once."""
        seats = [0] * board.seats
        order = Chance(deal).shuffled("seating", range(len(board.slots)))
        for slot, first in zip(board.slots, order, strict=True):
            for seat in slot:
                seats[seat] = (first + rotation) % len(self.members)
        return seats


Quota = dict[Lineup, int]
"""How many groups each line-up is to have played: those of its deals 0, 1, 2 and so on."""


class Deals(NamedTuple):
    """Some of a line-up's deals, by their counters, in rising order."""

    lineup: Lineup
    counters: Sequence[int]


class MatchId(NamedTuple):
    lineup: int
    counter: int
    rotation: int

    @property
    def group(self) -> str:
        return f"{self.lineup:016x}-{self.counter}"

    def __str__(self) -> str:
        return f"{self.group}-{self.rotation}"

    @staticmethod
    def parse(text: str) -> "MatchId":
        found = re.fullmatch(r"([0-7][0-9a-f]{15})-(\d{1,15})-(\d{1,3})", text.strip().lower())
        if not found:
            raise BadInput(
                f'"{text}" is not a valid match id. One looks like 5c0ffee15bad1dea-12-0, '
                "and is in the first column of: arena export"
            )
        return MatchId(int(found[1], 16), int(found[2]), int(found[3]))
