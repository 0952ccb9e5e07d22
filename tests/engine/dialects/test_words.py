import pytest
from google.protobuf import struct_pb2
from hypothesis import given, settings
from hypothesis import strategies as st

from copsarena.v1.departed_pb2 import Departed
from copsarena.v1.openspiel_pb2 import OpenSpiel
from engine.catalog import game_ids, parse_board
from engine.chance import Chance
from engine.dialects.words import read_fields, word, write_fields
from engine.match import Match, random_choices

seeded = settings(derandomize=True, max_examples=150, deadline=None, database=None)


def read_back(message):
    copy = type(message)()
    read_fields(copy, " ".join(write_fields(message)).split())
    return copy


@pytest.mark.parametrize("game", game_ids(outside=False))
def test_the_words_of_a_games_messages_lose_nothing(game):
    board, chance = parse_board(game), Chance(b"words")
    match, decode = Match(board, b"deal"), board.game.decode
    messages = [match.state.setup(0)]
    while match.waiting and len(messages) < 200:
        seat, question = next(iter(match.waiting.items()))
        messages += [match.state.view(seat), decode("Action", match.options(seat)[-1])]
        match.answer(seat, random_choices(question, chance, "play"))
    messages += [decode("Event", event) for event in match.events(0)]
    assert list(map(read_back, messages)) == messages


def test_a_list_has_its_length_first_and_an_absent_value_is_none():
    action = Departed.Action(verb=Departed.VERB_USE, spots=[{"seat": 1}, {"position": 2}])
    assert write_fields(action) == [
        "verb VERB_USE",
        "equipment EQUIPMENT_UNSPECIFIED",
        "seat none",
        "spots 2 { seat 1 position 0 } { seat 0 position 2 }",
    ]


@seeded
@given(st.text() | st.sampled_from(["", '""', "none", "%", "{", "#", "%20"]))
def test_any_text_is_one_word_of_ascii_and_comes_back(text):
    assert word(text).split() == [word(text)]
    assert word(text).isascii()
    assert word(text).isprintable()
    assert read_back(OpenSpiel.Action(name=text)).name == text


@seeded
@given(st.lists(st.floats(width=32, allow_nan=False)))
def test_floats_come_back_exactly(numbers):
    view = OpenSpiel.View(observation_tensor=numbers)
    assert read_back(view) == view


def test_a_map_and_a_message_that_holds_itself_come_back():
    struct = struct_pb2.Struct()
    struct.update({"b": [1.5, None, {"c": True}], "a": "none"})
    assert write_fields(struct)[0].startswith("fields 2 a { string_value %6Eone } b {")
    assert read_back(struct) == struct


def test_deep_nesting_is_refused():
    with pytest.raises(ValueError, match="nested"):
        read_fields(struct_pb2.Value(), ("list_value { values 1 { " * 2000).split())
