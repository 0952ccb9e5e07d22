import gzip

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from leaderboards.encoding import decode_text

TEXT = "name,rank\nZoë’s €,1\nAl,2\n"
WESTERN = bytes(range(32, 256)).decode("cp1252", "ignore")


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
)
@pytest.mark.parametrize("padding", [0, 1, 20_000])
def test_text_reads_the_same_in_each_encoding(encoding, padding):
    text = "Bo,3\n" * padding + TEXT
    assert decode_text(text.encode(encoding)) == text


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff")))
@example("")
@example("# coding: cp1252\nZoë")
@example("★☆Ã©§±×\x1b")
def test_valid_utf8_is_never_read_as_anything_else(text):
    assert decode_text(text.encode()) == text


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text(WESTERN))
def test_any_name_that_windows_saved_is_read_as_it_was_typed(name):
    text = f"é,{name}\n"
    assert decode_text(text.encode("cp1252")) == text


def test_a_byte_that_windows_does_not_define_does_not_stop_a_file_from_opening():
    assert decode_text(b"Zo\xeb,\x81\n").startswith("Zoë,")


@pytest.mark.parametrize(
    "data",
    [gzip.compress(TEXT.encode(), mtime=0), TEXT.encode("utf-16")[:-1], b"name,rank\nZoe\0,1\n"],
)
def test_binary_or_damaged_data_is_refused(data):
    with pytest.raises(UnicodeError):
        decode_text(data)
