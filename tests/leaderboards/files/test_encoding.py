import gzip

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from leaderboards.files.encoding import decode_text
from leaderboards.files.table import BadTable, read_text
from tests.support.command import arena

TEXT = "name,rank\nZoë’s €,1\nAl,2\n"
NAMES = [
    ("cp1252", "Renée Chloé Benoît Hélène"),
    ("cp1252", "Björn Åsa Jörg Märta"),
    ("cp1252", "João Conceição André Inês"),
    ("cp1250", "Dvořák Šťastný Černý Růžička"),
    ("cp1250", "Wałęsa Wiśniewski Dąbrowski Woźniak Zając"),
    ("cp1251", "Иванов Смирнова Кузнецов Попов"),
    ("cp1253", "Παπαδόπουλος Νίκος Ελένη Μαρία"),
    ("gbk", "王伟 李娜 张敏 刘洋"),
    ("big5", "陳志明 林美玲 黃俊傑 張雅婷"),
    ("cp932", "佐藤 鈴木 高橋 たなか"),
    ("cp949", "김민준 이서연 박지훈 최수빈"),
]


def games(names):
    names = names.split()
    pairs = zip(["winner", *names], ["loser", *names[1:], names[0]], strict=True)
    return "".join(f"{winner},{loser}\r\n" for winner, loser in pairs)


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
)
@pytest.mark.parametrize("padding", [0, 1, 60_000])
def test_unicode_is_read_without_a_word(encoding, padding, caplog):
    text = "Bo,3\n" * padding + TEXT
    assert decode_text(text.encode(encoding), "a.csv") == text
    assert not caplog.messages


@pytest.mark.parametrize(("encoding", "names"), NAMES)
def test_names_that_windows_saved_are_read_as_they_were_typed(encoding, names, caplog):
    assert decode_text(games(names).encode(encoding), "a.csv") == games(names)
    assert "a.csv is not Unicode, so it was read as" in caplog.text


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text(st.characters(codec="utf-8", exclude_categories=["Cc"])))
@example("# coding: cp1252\nZoë")
@example("a+AGE-b ~{ab~}")
def test_valid_utf8_is_never_read_as_anything_else(name):
    assert decode_text(f"name\n{name}".encode(), "a.csv") == f"name\n{name}"


@pytest.mark.parametrize(
    "data",
    [gzip.compress(TEXT.encode(), mtime=0), TEXT.encode("utf-16")[:-1], b"name,rank\nZoe\0,1\n"],
)
def test_binary_or_damaged_data_is_refused(data):
    with pytest.raises(UnicodeError):
        decode_text(data, "a.csv")


def test_the_command_names_its_guess_and_takes_the_users_encoding_instead(tmp_path):
    (path := tmp_path / "games.csv").write_bytes(games(NAMES[3][1]).encode("cp1250"))
    guessed, told = arena("rate", path), arena("rate", path, "--encoding", "windows-1252", status=2)
    assert "Dvořák" in guessed.stdout
    assert "read as Windows-1250. Do the names look wrong? Name its encoding" in guessed.stderr
    assert 'this is not text in "windows-1252"' in told.stderr


def test_a_named_encoding_is_used_without_a_word(tmp_path, caplog):
    (path := tmp_path / "games.csv").write_bytes("Şahin,1".encode("cp1254"))
    assert read_text(path, "cp1254") == "Şahin,1"
    assert not caplog.messages


@pytest.mark.parametrize("name", ["klingon", "base64", ""])
def test_an_unknown_encoding_is_refused(tmp_path, name):
    (path := tmp_path / "games.csv").write_text("a,b")
    with pytest.raises(BadTable, match="there is no encoding called"):
        read_text(path, name)
