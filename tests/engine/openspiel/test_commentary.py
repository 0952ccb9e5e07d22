"""The words for OpenSpiel's games, checked against OpenSpiel's own rules and observations."""

import re

import pytest

from engine.catalog import parse_board
from engine.chance import Chance, deal_from_seed
from engine.match import Match, play_randomly
from engine.rulings import Ground, Ruling
from engine.start import Start
from engine.transcript import describe_ending, describe_options, narrate_events


def after(board, moves, position=""):
    board = parse_board(f"openspiel.{board}").starting(Start(position=position))
    match = Match(board, deal_from_seed(0))
    for move in moves.split():
        (seat,) = match.waiting
        names = [words.split()[-1] for words in describe_options(match, seat)]
        match.answer(seat, [names.index(move)])
    return match


def random_matches(board, count):
    board = parse_board(f"openspiel.{board}")
    for deal in map(deal_from_seed, range(count)):
        yield play_randomly(Match(board, deal), Chance(deal))


@pytest.mark.parametrize(
    ("moves", "position", "words"),
    [
        ("f3 e5 g4 Qh4#", "", "Black wins by checkmate."),
        ("Nf3 Nf6 Ng1 Ng8 " * 2, "", "come up three times"),
        ("Qg6", "7k/8/8/6Q1/8/8/8/K7 w - - 0 1", "stalemate"),
        ("Rb2", "7k/8/8/8/8/8/8/KR6 w - - 99 80", "fifty moves"),
        ("Kxb2", "7k/7b/8/8/8/8/1n6/K7 w - - 0 1", "pieces to checkmate"),
    ],
)
def test_chess_says_why_it_ended(moves, position, words):
    assert words in describe_ending(after("chess", moves, position))[0]


def test_a_resignation_is_the_only_reason_that_is_given():
    match = after("chess", "e4")
    match.rule(Ruling(Ground.RESIGNED, 0))
    assert describe_ending(match) == ["Black resigned."]


@pytest.mark.parametrize(
    ("options", "moves", "words"),
    [
        (
            "board_size=5",
            "c3 PASS PASS",
            "passed. By area, with a komi of 7.5, Black wins by 17.5.",
        ),
        ("handicap=2", "k10 PASS PASS", "with a komi of 9.5, White wins by 8.5."),
    ],
)
def test_go_is_counted_by_area(options, moves, words):
    assert describe_ending(after(f"go:{options}", moves))[0].endswith(words)


def test_the_count_in_go_agrees_with_openspiel_however_it_ends():
    causes = set()
    for match in random_matches("go:board_size=2,komi=1,max_game_length=12", 200):
        (words,), state = describe_ending(match), match.state._state
        assert ("draw" in words) == (state.returns()[0] == 0)
        assert "wins by 0" not in words
        causes.add(words[:8])
    assert causes == {"Both pla", "The limi", "It is a "}


def test_connect_four_ends_with_a_line_or_a_full_grid():
    matches = random_matches("connect_four:rows=3,columns=3,x_in_row=3", 30)
    assert {(tuple(one.state.outcome.ranks), *describe_ending(one)) for one in matches} == {
        ((1, 2), "Seat 0 wins with 3 in a line."),
        ((2, 1), "Seat 1 wins with 3 in a line."),
        ((1, 1), "It is a draw, because the grid is full."),
    }


def test_a_seat_follows_every_bet_in_kuhn_poker_but_only_its_own_card():
    match = after("kuhn_poker", "Pass Bet Bet")
    first, second = ("JQK"[card] for card in match.state._state.history()[:2])
    assert list(narrate_events(match.state, 1)) == [
        f"[seen by seat 1] Seat 1 is dealt {second}.",
        "Seat 0 checks.",
        "Seat 1 bets.",
        "Seat 0 calls.",
    ]
    assert describe_ending(match) == [
        f"At the showdown, seat 0 has {first} and seat 1 has {second}. "
        f"So seat {match.state.outcome.ranks.index(1)} wins 2 chips."
    ]


def test_a_fold_shows_no_cards():
    ending = describe_ending(after("kuhn_poker", "Bet Pass"))
    assert ending == ["Nobody else is left in the hand, so seat 0 wins 1 chip."]


def test_equal_hands_win_nothing():
    matches = random_matches("leduc_poker:suit_isomorphism=true", 30)
    split = next(match for match in matches if not any(match.state.outcome.scores))
    assert describe_ending(split)[0].endswith("So nobody wins or loses a chip.")


def test_the_bets_of_leduc_poker_are_those_that_openspiel_made_of_the_actions():
    made = {"checks": "Call", "calls": "Call", "bets": "Raise", "raises": "Raise", "folds": "Fold"}
    for match in random_matches("leduc_poker:seats=3,action_mapping=true", 60):
        told = re.findall(r"Seat \d (\w+)\.", " ".join(narrate_events(match.state, 0)))
        sequence = re.findall("Call|Raise|Fold", str(match.state._state))
        assert [made[word] for word in told] == sequence


def test_a_seat_is_told_just_the_cards_that_openspiel_shows_it():
    letters = str.maketrans("♠♥♦♣", "shdc")
    for match in random_matches(
        "universal_poker:numHoleCards=2,numBoardCards=1 2,blind=50 100", 30
    ):
        for seat in (0, 1):
            told = " ".join(narrate_events(match.state, seat)).translate(letters)
            shown = match.state.view(seat).information_state
            cards = "".join(re.findall(r"(?:Private|Public): (\w*)", shown))
            assert set(re.findall(r"\b\d[shdc]\b", told)) == set(re.findall("..", cards))
            assert told.count("folds") == shown.count("f")


def test_a_story_that_is_told_in_parts_is_the_same():
    (match,) = random_matches("repeated_leduc_poker:num_hands=3", 1)
    whole = list(narrate_events(match.state))
    for since in range(len(whole)):
        assert list(narrate_events(match.state, None, since)) == whole[since:]


@pytest.mark.parametrize("board", ["liars_dice", "goofspiel:imp_info=true", "phantom_ttt"])
def test_nothing_is_claimed_about_who_saw_a_move_where_openspiel_does_not_say(board):
    (match,) = random_matches(board, 1)
    lines = list(narrate_events(match.state))
    assert len(lines) == len(match.state.log)
    assert not any("seen by" in line for line in lines)
