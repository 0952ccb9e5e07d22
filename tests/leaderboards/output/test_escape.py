import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from leaderboards.output.escape import csv_cell, from_csv_cell, markdown, strip_control


@pytest.mark.parametrize("name", ["=1+1", "+a", "-a", "@a", " =a", "\t=a", "\r=a"])
def test_a_cell_never_starts_a_formula(name):
    assert csv_cell(name).lstrip(" ")[0] not in "=+-@\t\r"


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text("'=+-@ a", max_size=5))
def test_a_cell_reads_back_as_the_same_name(name):
    assert from_csv_cell(csv_cell(name)) == name


def test_what_a_terminal_would_act_on_is_spelled_out():
    assert strip_control("Zoë\x1b[2J\x9b\n\u202e") == r"Zoë\x1b[2J\x9b\n\u202e"


def test_markdown_shows_a_name_literally():
    assert markdown("a|b\n<i> *_x_* my_bot\\") == r"a\|b\\n\<i> \*\_x\_\* my_bot\\"
