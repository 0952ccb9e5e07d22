"""Two matches that differ only in a hidden move or card must look the same to the other seat."""

import subprocess
import sys

import pyspiel
import pytest

from copsarena.v1.openspiel_pb2 import OpenSpiel
from engine.catalog import parse_board
from engine.chance import deal_from_seed
from engine.match import Match
from scripts.openspiel_leaks import suspects
from tests.support.command import arena
from tests.support.local import play_locally

SENSE = "Sense a1"
OUT_AND_BACK = ["Nf3", "Nf6", "Ng1", "Ng8"]
HIDDEN = [
    ("dark_hex", ["a1", "b2"], ["a1", "a1", "b2"]),
    ("kriegspiel", ["a2a3"], ["g1f3"]),
    (
        "kriegspiel",
        ["g1f3", "g8f6", "f3g1", "f6g8", "g1f3"],
        ["g1f3", "g8f6", "f3g1", "f6g8", "b1c3"],
    ),
    ("dark_chess", ["a3"], ["Nf3"]),
    ("dark_chess", [*OUT_AND_BACK, "Nf3"], [*OUT_AND_BACK, "Nc3"]),
    ("rbc", [SENSE, "a2a3"], [SENSE, "a2b3"]),
]
SEARCHED = """
    bargaining battleship bridge coin_game colored_trails coordinated_mp crazy_eights cribbage
    dark_chess dark_hex dark_hex_ir dou_dizhu euchre first_sealed_auction gin_rummy go_fish hearts
    kriegspiel kuhn_poker latent_ttt leduc_poker lewis_signaling liars_dice liars_dice_ir oh_hell
    phantom_go phantom_ttt phantom_ttt_ir rbc repeated_leduc_poker sheriff skat social_deduction
    spades tiny_bridge_4p trade_comm universal_poker
"""
LIST_GAMES_WITH_SECRETS = """
from contextlib import suppress
from engine.errors import BadInput
from engine.openspiel.games import default_game, game_types

for name in game_types():
    with suppress(BadInput):
        print(name if default_game(name).has_secrets else "")
"""


def test_every_hosted_game_with_secrets_has_been_searched_for_leaks():
    # Other tests import open_spiel.python, which registers more games in this process.
    hosted = subprocess.check_output([sys.executable, "-c", LIST_GAMES_WITH_SECRETS], text=True)
    advice = "Run scripts/openspiel_leaks.py on each new game, close its leaks, and list it here."
    assert set(hosted.split()) == set(SEARCHED.split()), advice


def test_the_search_finds_a_known_leak_and_none_in_a_sound_game():
    assert ("information_state_string", "information_state_tensor") in suspects("dark_hex", 200)
    assert ("observation_tensor", "observation_string") in suspects("kriegspiel", 10)
    assert not suspects("kuhn_poker", 200)


def after(board, moves, seed=0):
    match = Match(parse_board(f"openspiel.{board}"), deal_from_seed(seed))
    for move in moves:
        seat = next(iter(match.waiting))
        names = [OpenSpiel.Action.FromString(option).name for option in match.options(seat)]
        match.answer(seat, [names.index(move)])
    return match


@pytest.mark.parametrize(("board", "one", "other"), HIDDEN)
def test_a_view_does_not_depend_on_a_hidden_move(board, one, other):
    states = [after(board, moves).state for moves in (one, other)]
    seat = states[0].ask()[0].seat
    assert states[0].view(seat) == states[1].view(seat)
    assert states[0].view(seat).observation
    tensors = [state._partial_view(seat, ["observation_tensor"]) for state in states]
    assert tensors[0] == tensors[1] != b""
    # OpenSpiel's own views differ. Once they don't, the entry in flaws.py can go.
    assert len({unchanged_view(state._state, seat) for state in states}) == 2


def unchanged_view(state, seat):
    provided = state.get_game().get_type().provides_information_state_string
    return (*state.observation_tensor(seat), provided and state.information_state_string(seat))


def test_a_tensor_keeps_its_shape():
    view = after("kriegspiel", ["a2a3"]).state.view(0)
    assert len(view.observation_tensor) == pyspiel.load_game("kriegspiel").observation_tensor_size()
    assert any(view.observation_tensor)


def test_a_board_whose_rules_reveal_the_number_of_tries_still_tells_it():
    state = after("dark_hex:obstype=reveal-numturns", ["a1", "a1", "b2"]).state
    assert state.view(0).information_state == state._state.information_state_string(0)


@pytest.mark.parametrize(
    ("moves", "is_shown"), [(["Raise", "Fold"], False), (["Call"] * 4, True)], ids=["fold", "call"]
)
def test_in_repeated_poker_only_a_showdown_shows_the_cards(moves, is_shown):
    events = map(OpenSpiel.Event.FromString, after("repeated_leduc_poker", moves).events(1))
    (view,) = [event.view for event in events if event.HasField("view")]
    assert "Hand 0 finished" in view.observation
    assert ("Cards" in view.observation) == ("Cards" in view.information_state) == is_shown


@pytest.mark.parametrize("seats", [3, 4])
def test_a_broken_board_is_refused(seats, tmp_path):
    board = f"openspiel.quoridor:seats={seats}"
    for command in (["run", "--game", board], ["match", board, "random"]):
        assert "lists it as broken" in arena(*command, cwd=tmp_path, status=2).stderr


def test_the_stored_matches_of_a_broken_board_open(tmp_path, monkeypatch):
    board = "openspiel.quoridor:seats=3,board_size=4"
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr("engine.catalog.playable", lambda board: board)
        play_locally(tmp_path, [board], ["random"], groups=1)
    assert "Confirmed 1 match" in arena("verify", tmp_path).stdout
    match = arena("matches", tmp_path, "--ids").stdout.strip()
    assert "Scores by seat" in arena("replay", tmp_path, "--match", match).stdout
    said = arena("run", "--game", board, "--out", tmp_path, status=2).stderr
    assert "lists it as broken" in said
