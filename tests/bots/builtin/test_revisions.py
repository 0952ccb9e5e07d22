"""A built-in keeps its version from one release to the next, for as long as it plays the same."""

import json
import zlib

import pytest

from arena.store.versions import open_resolver
from bots import builtin
from bots.simulate import play
from engine.catalog import parse_board

BOARDS = ["abcs", "corner", "departed", "dice", "higgins:max_rounds=20,no_draws=false"]
RELEASED = {
    # The name, with the version that stored results know it by, and a checksum of its play.
    "random": ("v6f30abd6a9a5", 2167834006),
    "search": ("v420cb750d15b", 4222847996),
    "greedy": ("v8577cc88375f", 1933182866),
    "expert": ("v5b8777827373", 4269735554),
}


def checksum(name):
    boards, seeds = (["abcs"], [0, 1]) if name in builtin.SLOW else (BOARDS, [0, 1, 2])
    outcomes = [
        play(board, [name] * parse_board(board).seats, seed) for board in boards for seed in seeds
    ]
    return zlib.crc32(json.dumps([[list(end.ranks), end.turns] for end in outcomes]).encode())


@pytest.mark.parametrize("name", builtin.REVISIONS)
def test_a_built_in_that_plays_as_it_did_has_the_version_that_it_had(name):
    with open_resolver() as resolver:
        assert (resolver.pack(name).version, checksum(name)) == RELEASED[name]
