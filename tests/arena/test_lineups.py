from collections import Counter

import pytest

from arena.lineups import Lineup, MatchId, make_secret
from engine.catalog import parse_board
from engine.errors import BadInput

SECRET = make_secret("1")


@pytest.mark.parametrize(
    ("name", "bots"), [("higgins:seats=4", 2), ("departed", 5), ("departed", 2), ("corner", 3)]
)
def test_over_a_group_each_bot_plays_each_seat_once(name, bots):
    board, lineup = parse_board(name), Lineup.of(name, [f"{n}@v" for n in range(bots)])
    for counter in range(20):
        deal = lineup.deal(SECRET, counter)
        seatings = [lineup.seating(board, deal, rotation) for rotation in range(bots)]
        assert all(sorted(seat) == list(range(bots)) for seat in zip(*seatings, strict=True))
        assert all(
            len({seating[seat] for seat in slot}) == 1
            for seating in seatings
            for slot in board.slots
        )


def test_who_sits_after_whom_varies_with_the_deal():
    board, lineup = parse_board("corner"), Lineup.of("corner", "abcd")
    seatings = Counter(tuple(lineup.seating(board, lineup.deal(SECRET, n), 0)) for n in range(400))
    assert len(seatings) == 24


def test_a_deal_depends_on_the_secret_the_board_the_versions_and_the_counter():
    lineup = Lineup.of("abcs", ["a@v1", "b@v1"])
    deals = {
        lineup.deal(SECRET, 0),
        lineup.deal(SECRET, 1),
        lineup.deal(make_secret("2"), 0),
        Lineup.of("higgins", lineup.members).deal(SECRET, 0),
        Lineup.of("abcs", ["a@v2", "b@v1"]).deal(SECRET, 0),
    }
    assert len(deals) == 5
    assert Lineup.of("abcs", ["b@v1", "a@v1"]).deal(SECRET, 0) == lineup.deal(SECRET, 0)


def test_a_secret_without_a_seed_is_128_random_bits():
    assert len(make_secret(None)) == 16
    assert make_secret(None) != make_secret(None)


def test_a_match_id_reads_back():
    id = MatchId(Lineup.of("abcs", "ab").id, 12, 1)
    assert MatchId.parse(str(id)) == id
    with pytest.raises(BadInput, match="not a valid match id"):
        MatchId.parse("12")
