import copy
from collections import Counter
from hashlib import blake2b
from itertools import islice, permutations

import pytest

from engine.chance import Chance, deal_from_seed, uint64_stream
from tests.support.scripted import Scripted


def draws(chance, stream, count=20):
    return [chance.below(stream, 1 << 64) for _ in range(count)]


def test_the_numbers_that_stored_replays_depend_on_never_change():
    chance = Chance(deal_from_seed(1))
    assert deal_from_seed(1).hex() == "cea3878a334b240469d159ff840b6434"
    assert [chance.die("dice") for _ in range(12)] == [4, 5, 6, 2, 1, 4, 1, 1, 4, 6, 4, 6]
    assert chance.shuffled("deck", range(10)) == [2, 8, 7, 3, 9, 1, 0, 5, 6, 4]
    assert chance.choice("letter", "abcdefghijklmnopqrstuvwxyz") == "f"


def test_a_stream_is_the_words_of_keyed_blake2b_blocks():
    blocks = b"".join(blake2b(f"dice/{n}".encode(), key=b"deal").digest() for n in (0, 8))
    expected = [int.from_bytes(blocks[at : at + 8], "little") for at in range(0, 128, 8)]
    assert draws(Chance(b"deal"), "dice", 16) == expected
    assert list(islice(uint64_stream(b"deal", "dice"), 16)) == expected


def test_a_number_and_its_text_are_one_seed():
    assert deal_from_seed(7) == deal_from_seed("7") != deal_from_seed(8)


def test_a_draw_from_one_stream_does_not_move_another():
    busy = Chance(b"deal")
    draws(busy, "other", 3)
    assert draws(busy, "dice") == draws(Chance(b"deal"), "dice")


def test_a_stream_stays_in_step_whatever_the_bounds_were():
    one, other = Chance(b"deal"), Chance(b"deal")
    one.below("dice", 1)
    other.below("dice", 1000)
    assert draws(one, "dice") == draws(other, "dice")


def test_streams_and_deals_share_no_numbers():
    sources = [(b"a", "x"), (b"b", "x"), (b"a", "y")]
    assert len({n for deal, stream in sources for n in draws(Chance(deal), stream)}) == 60


def test_every_order_of_a_shuffle_is_about_as_likely():
    chance = Chance(b"deal")
    orders = Counter(tuple(chance.shuffled("deck", "abc")) for _ in range(6000))
    assert orders == pytest.approx(dict.fromkeys(permutations("abc"), 1000), abs=4 * 29)


@pytest.mark.parametrize("chance", [Chance(b"deal"), Scripted({"dice": range(6)})])
def test_a_deep_copy_goes_on_from_the_same_place_on_its_own(chance):
    draws(chance, "dice", 3)
    twin = copy.deepcopy(chance)
    assert draws(twin, "dice") == draws(chance, "dice")


def test_a_script_comes_first_and_then_an_ordinary_deal():
    chance = Scripted({"dice": [5, 0]}, b"deal")
    assert [chance.die("dice"), chance.die("dice")] == [6, 1]
    assert draws(chance, "dice") == draws(Chance(b"deal"), "dice")
