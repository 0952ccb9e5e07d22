"""The rules of Inspector Higgins. Dots have the names of the text board, from a1 to j10."""

from dataclasses import replace

import pytest

from copsarena.v1.higgins_pb2 import Higgins
from engine import Board, Chance, Seen
from engine.games.higgins import GAME
from engine.match import Match, play_randomly
from tests.support.scripted import Scripted

SETUP = GAME.state(Board(GAME, 2), Scripted()).setup(0)
NAMES = [f"{'abcdefghij'[dot.x]}{dot.y + 1}" for dot in SETUP.dots]
dot = NAMES.index


def start(seats=2, scripts=None, **options):
    return GAME.state(Board(GAME, seats, options), Scripted(scripts))


def position(robbers, *, throw, inspector="a7", seat=1, finder=None, treasure="f1", seats=2):
    state = start(seats)
    state.robbers = sorted(map(dot, robbers.split()))
    state.inspector, state.treasure, state.seat = dot(inspector), dot(treasure), seat
    state.dice = throw if isinstance(throw, tuple) else (throw,)
    if finder:
        state.finder = dot(finder)
        state.unsearched.remove(state.treasure)
    return state


def options(state):
    return [(NAMES[a], NAMES[b]) for question in state.ask() for a, b in question.options]


def ends(state, figure=None):
    return {end for start, end in options(state) if figure in (None, start)}


def move(state, start, end):
    assert (start, end) in options(state)
    state.play([[(dot(start), dot(end))]])
    return Higgins.Event.FromString(state.log[-1][0]).result


def go(state):
    state.play([question.options[:1] for question in state.ask()])


def test_bots_are_sent_the_town_as_a_graph_with_coordinates():
    assert len(SETUP.dots) == 64
    assert (NAMES[SETUP.jail], NAMES[SETUP.hideout]) == ("a1", "j10")
    houses = ["f1", "d3", "j3", "b4", "g4", "g6", "a7", "e7", "d9"]
    assert [NAMES[house] for house in SETUP.houses] == houses
    assert [NAMES[n] for n in SETUP.dots[dot("d4")].neighbours] == ["d3", "c4", "e4", "d5"]
    assert [NAMES[n] for n in SETUP.dots[dot("d5")].neighbours] == ["d4", "d6"]


def test_the_inspector_starts_at_the_jail_and_five_robbers_in_the_hideout():
    view = start().view(1)
    assert (view.inspector, view.robbers) == (dot("a1"), [dot("j10")] * 5)
    assert view.unsearched == SETUP.houses


def test_all_seats_but_the_first_are_one_side():
    assert [start(4).role(seat) for seat in range(4)] == ["inspector", *["robbers"] * 3]
    assert Board(GAME, 4).slots == ((0,), (1, 2, 3))


BLUE, GREEN, RED = [1, 2, 3, 4, 5, 6], [1, 1, 2, 2, 3, 3], [4, 4, 5, 5, 6, 6]


@pytest.mark.parametrize(
    ("seats", "robbers", "inspector"),
    [
        (2, BLUE, [GREEN]),
        (3, BLUE, [BLUE]),
        (4, GREEN, [RED]),
        (5, GREEN, [RED, BLUE]),
        (6, GREEN, [RED, BLUE]),
    ],
)
def test_the_seat_count_decides_the_dice(seats, robbers, inspector):
    for face in range(6):
        state = start(seats, {"dice of seat 1": [face], "dice of seat 0": [face, face]})
        assert state.view(1).dice == [robbers[face]]
        while state.seat != 0:
            go(state)
        assert state.view(0).dice == [die[face] for die in inspector]
    assert state.setup(0).robber_die.faces == robbers
    assert [die.faces for die in state.setup(0).inspector_dice] == inspector


def test_a_round_goes_through_the_robber_seats_and_then_the_inspector():
    state, order = start(4), []
    for _ in range(5):
        order.append((state.round, state.seat))
        go(state)
    assert order == [(1, 1), (1, 2), (1, 3), (1, 0), (2, 1)]


def test_any_robber_seat_may_move_any_robber():
    for seat in (1, 2):
        state = position("d2 g9", throw=1, seat=seat, seats=3)
        assert options(state) == [("d2", "d1"), ("d2", "d3"), ("g9", "g8"), ("g9", "g10")]


def test_a_move_is_exactly_the_throw_and_never_turns_back():
    assert ends(position("d5", throw=3)) == {"d2", "b4", "f4", "c7", "e7", "d8"}


def test_a_move_cannot_come_round_to_its_starting_dot():
    state = position("j2", throw=(6, 6), inspector="d4", seat=0, seats=5)
    assert "d4" not in ends(state)


def test_two_ways_to_one_dot_are_one_option():
    assert options(position("d4", throw=6, inspector="a10")).count(("d4", "g7")) == 1


@pytest.mark.parametrize("blocker", [{"robbers": "d5 d6"}, {"robbers": "d5", "inspector": "d6"}])
def test_a_robber_neither_passes_a_figure_nor_ends_on_one(blocker):
    assert ends(position(throw=1, **blocker), "d5") == {"d4"}
    assert ends(position(throw=2, **blocker), "d5") == {"d3", "c4", "e4"}


def test_one_open_way_is_enough():
    assert "g7" in ends(position("d4 e4", throw=6, inspector="a10"), "d4")
    assert "g7" not in ends(position("d4 e4", throw=6, inspector="d5"), "d4")


def test_the_inspector_may_end_on_a_robber_but_not_pass_one():
    assert ends(position("d6", throw=1, inspector="d5", seat=0)) == {"d4", "d6"}
    assert ends(position("d6", throw=2, inspector="d5", seat=0)) == {"d3", "c4", "e4"}


def test_with_two_dice_he_has_one_decision_among_either_and_their_sum():
    def reach(throw):
        return options(position("j2", throw=throw, inspector="d4", seat=0, seats=5))

    assert sorted(reach((4, 2))) == sorted({*reach(4), *reach(2), *reach(6)})


@pytest.mark.parametrize("throw", [1, 2])
def test_no_one_enters_the_jail(throw):
    way_out = {"c1" if throw == 1 else "d1"}
    assert ends(position("b1", throw=throw)) == way_out
    assert ends(position("j2", throw=throw, inspector="b1", seat=0)) == way_out


def test_only_the_finder_enters_the_hideout():
    state = position("j9 i10", throw=1, finder="j9")
    assert (ends(state, "j9"), ends(state, "i10")) == ({"j8", "j10"}, {"h10"})
    assert ends(position("j10", throw=1, inspector="j9", seat=0)) == {"j8"}


def test_the_finder_cannot_pass_through_the_hideout():
    assert ends(position("j9", throw=2, finder="j9")) == {"j7"}


def test_a_robber_must_come_out_if_one_can_and_those_inside_are_one_option():
    assert options(position("d5 j10 j10", throw=2)) == [("j10", "j8"), ("j10", "h10")]


def test_another_robber_moves_only_if_none_can_come_out():
    state = position("j9 j10", throw=2, inspector="i10")
    assert options(state) == [("j9", "j7")]


def test_a_seat_with_no_move_passes():
    state = position("b1", throw=3, inspector="c1")
    assert not state.ask()
    state.play([])
    assert state.view(0).last == Higgins.Event(seat=1, dice=[3], result=Higgins.RESULT_PASSED)
    assert (state.seat, state.robbers) == (0, [dot("b1")])


def test_a_seat_with_one_move_must_make_it():
    assert options(position("b1", throw=1)) == [("b1", "c1")]


def test_all_are_told_that_a_house_is_empty():
    state = position("d2", throw=1)
    assert move(state, "d2", "d3") == Higgins.RESULT_FOUND_NOTHING
    assert state.log[-1][1] is None
    assert set(SETUP.houses) - set(state.view(0).unsearched) == {dot("d3")}


def test_passing_a_house_is_no_look():
    state = position("e1", throw=2)
    assert move(state, "e1", "g1") == Higgins.RESULT_MOVED


def test_no_one_looks_while_a_robber_is_in_the_hideout():
    state = position("j10 j10", throw=7, treasure="j3")
    assert move(state, "j10", "j3") == Higgins.RESULT_MOVED
    assert state.finder is None


def test_the_last_robber_out_may_look_at_once():
    state = position("j10", throw=7, treasure="j3")
    assert move(state, "j10", "j3") == Higgins.RESULT_FOUND_TREASURE


def test_the_robber_who_finds_the_treasure_carries_it():
    state = position("e1 d5", throw=1)
    assert move(state, "e1", "f1") == Higgins.RESULT_FOUND_TREASURE
    for mover, end, finder in [("d5", "d6", "f1"), ("f1", "g1", "g1")]:
        state.seat, state.dice = 1, (1,)
        move(state, mover, end)
        assert state.view(0).finder == dot(finder)


def test_no_one_looks_once_the_treasure_is_found():
    state = position("e1 d5", throw=1, finder="d5")
    assert move(state, "e1", "f1") == Higgins.RESULT_MOVED
    assert state.finder == dot("d5")


def test_the_inspector_stands_on_a_house_without_looking():
    state = position("d5", throw=1, inspector="e1", seat=0)
    assert move(state, "e1", "f1") == Higgins.RESULT_MOVED
    assert state.view(0).unsearched == SETUP.houses


def test_only_a_replay_shows_the_treasure_before_it_is_found():
    state = start(scripts={"treasure": [4]})
    assert state.view(None).treasure == dot("g4")
    assert not any(state.view(seat).HasField("treasure") for seat in (0, 1))
    assert position("d5", throw=1, finder="d5").view(0).treasure == dot("f1")


def test_a_caught_robber_leaves_the_town():
    state = position("d6 j2", throw=1, inspector="d5", seat=0)
    assert move(state, "d5", "d6") == Higgins.RESULT_CAUGHT_ROBBER
    assert (state.view(1).robbers, state.outcome) == ([dot("j2")], None)


def test_the_robbers_win_when_the_finder_gets_home():
    state = position("j9 d5 d2", throw=1, finder="j9", seats=3)
    assert move(state, "j9", "j10") == Higgins.RESULT_ESCAPED
    assert state.outcome.sides == ["inspector", "robbers", "robbers"]
    assert (state.outcome.ranks, state.outcome.scores) == ([2, 1, 1], [2, 3, 3])


def test_the_inspector_wins_by_catching_the_finder():
    state = position("d6 j2", throw=1, inspector="d5", seat=0, finder="d6")
    assert move(state, "d5", "d6") == Higgins.RESULT_CAUGHT_FINDER
    assert (state.outcome.ranks, state.outcome.scores) == ([1, 2], [4, 1])


def test_the_inspector_wins_by_catching_all_five_even_in_the_last_round():
    state = position("d6", throw=1, inspector="d5", seat=0)
    state.round = 100
    move(state, "d5", "d6")
    assert (state.outcome.ranks, state.outcome.scores, state.outcome.turns) == ([1, 2], [5, 0], 100)


@pytest.mark.parametrize(("options", "rounds"), [({}, 100), ({"max_rounds": 3}, 3)])
def test_without_no_draws_it_is_a_draw_when_the_last_round_is_over(options, rounds):
    state = start(no_draws=False, **options)
    state.round = rounds
    go(state)
    assert state.outcome is None
    go(state)
    assert (state.outcome.ranks, state.outcome.turns) == ([1, 1], rounds)


@pytest.mark.parametrize("finder", [None, "d5"])
def test_the_inspector_wins_when_the_last_round_is_over(finder):
    state = position("d5", throw=1, finder=finder)
    state.round = 100
    assert state.setup(0).no_draws
    go(state)
    assert state.outcome is None
    go(state)
    assert state.outcome.ranks == [1, 2]


def test_an_imagined_treasure_is_under_any_house_not_yet_searched():
    state = position("d2", throw=1)
    move(state, "d2", "d3")
    seen = Seen(state.board, 0, SETUP, [], state.view(0))
    deals = [Chance(bytes([n])) for n in range(80)]
    assert {GAME.state.imagine(seen, deal).treasure for deal in deals} == set(state.unsearched)
    assert {state.disguise(0, deal).treasure for deal in deals} == set(state.unsearched)
    found = replace(seen, view=position("d5", throw=1, finder="d5").view(0))
    assert {GAME.state.imagine(found, deal).treasure for deal in deals} == {dot("f1")}


def test_the_narrator_tells_a_go():
    state = position("e1", throw=1)
    move(state, "e1", "f1")
    assert GAME.narrator.event(SETUP, state.view(0).last) == (
        "Seat 1 throws 1 and moves a robber from e1 to f1 (house 1), and finds the treasure."
    )


def test_the_text_board_shows_each_figure_on_its_dot():
    view = position("c1 h1", throw=2, inspector="d1", finder="h1").view(1)
    lines = GAME.narrator.view(SETUP, view).splitlines()
    assert lines[0] == "Round 1 of 100. After the last, the inspector wins. Seat 1 has thrown 2."
    assert lines[3].startswith(" 1  J  .  R  I  .  .  .  $  .  .")
    assert lines[-2] == "Robbers in the hideout: 0. In jail: 3."


def test_the_dice_of_a_seat_do_not_depend_on_how_the_match_goes():
    def throws(play):
        match = play_randomly(Match(Board(GAME, 3, {"max_rounds": 4}), b"deal"), Chance(play))
        events = list(map(Higgins.Event.FromString, match.events(0)))
        return [event.dice for event in events], [event.move for event in events]

    (dice, moves), (other_dice, other_moves) = throws(b"one"), throws(b"two")
    assert dice == other_dice
    assert moves != other_moves


@pytest.mark.parametrize(("seat", "start", "end"), [(1, "i10", "j10"), (0, "h10", "i10")])
def test_the_move_that_wins_is_told_with_its_throw(seat, start, end):
    state = position("i10", throw=1, inspector="h10", seat=seat, finder="i10")
    move(state, start, end)
    assert state.outcome is not None
    assert Higgins.Event.FromString(state.log[-1][0]).dice == [1]
    assert not state.view(0).dice
