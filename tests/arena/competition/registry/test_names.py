from string import ascii_lowercase, ascii_uppercase

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.competition.registry.names import Names, checked, tidy
from engine.errors import BadInput

CYRILLIC_A, CYRILLIC_CAPITAL_TE, GREEK_OMICRON = "\u0430", "\u0422", "\u03bf"


@pytest.mark.parametrize(
    ("taken", "name"),
    [
        ("Night Owls", "Night  Owls"),
        ("Night Owls", "night\u00a0owls"),
        ("Night Owls", "Night \u200d Owls"),
        ("Owls", "Ow\u200dls"),
        ("Owls", "Owls\u3164"),
        ("Owls", "Owls\u2800"),
        ("Owls", "Owls\ufe0f"),
        ("Owls", "OwIs"),
        ("Owls", "0wls"),
        ("Caf\u00e9", "Cafe\u0301"),
        ("random", f"R{CYRILLIC_A}ndom"),
        ("random", f"rand{GREEK_OMICRON}m"),
        ("random", "randorn"),
        ("random", "\uff52\uff41\uff4e\uff44\uff4f\uff4d"),
        ("expert", f"EXPER{CYRILLIC_CAPITAL_TE}"),
        ("Филины", "ФИЛИНЫ"),
        ("Stored  before", "Stored before"),
    ],
)
def test_a_name_that_looks_like_a_taken_one_is_noticed(taken, name):
    assert Names(["Larks", taken]).like(checked(name)) == taken


@pytest.mark.parametrize("letters", [ascii_uppercase, ascii_lowercase, range(1000)])
def test_the_groups_of_a_class_all_differ(letters):
    taken = Names(["Cafe", "Café"])
    for letter in letters:
        assert taken.like(f"Group {letter}") is None
        taken.add(f"Group {letter}")
    assert taken.like("café") == "Café"


@pytest.mark.parametrize(
    "name",
    [
        "\U0001fae9 Tired",  # This emoji is newer than Python 3.11.
        "\U0001f469\u200d\U0001f4bb",
        "\u2764\ufe0f",
        "\U0001f3f4\U000e0067\U000e0062\U000e0077\U000e006c\U000e0073\U000e007f",
        "\u0645\u06cc\u200c\u0631\u0648\u06cc\u0645",
        "A·B",
        "R²",
    ],
)
def test_an_honest_name_is_kept_as_it_is(name):
    assert checked(name) == name


@pytest.mark.parametrize("name", ["猫\u3000チーム", " 猫\u00a0 チーム\u200e", "\u202e猫 チーム"])
def test_spaces_are_made_plain_and_stray_marks_are_dropped(name):
    assert checked(name) == "猫 チーム"


@pytest.mark.parametrize(
    "name", ["", "\u3164", "\u200d", "\u0301", "a\x1b[2J", "a\ud800", "x" * 49]
)
def test_a_name_that_cannot_be_shown_is_refused(name):
    with pytest.raises(BadInput, match="1 to 48 printable"):
        checked(name)


@pytest.mark.parametrize(
    "suffix", [" (remote)", "(REMOTE)", f" (rem{GREEK_OMICRON}te)\u200d", " (rernote)"]
)
def test_no_name_imitates_a_remote_bot(suffix):
    with pytest.raises(BadInput, match="reserved"):
        checked(f"Owls{suffix}")


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.text(max_size=12))
def test_a_tidy_name_stays_as_it_is(name):
    assert tidy(tidy(name)) == tidy(name)
