import pytest

from arena.config.toml import parse_toml
from arena.config.tournament import Tournament
from arena.packages.manifest import Manifest
from engine.errors import BadInput

MANIFEST = 'name = "Zoé"\nrun = ["python", "bot.py"]\nmemory = "1.5G"\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_file_saved_on_windows_reads_the_same(encoding, newline):
    data = MANIFEST.replace("\n", newline).encode(encoding)
    assert parse_toml(data, Manifest, "bot.toml") == parse_toml(MANIFEST.encode(), Manifest, "")


def test_a_manifest_reads_back_from_the_store():
    manifest = parse_toml(MANIFEST.encode(), Manifest, "bot.toml")
    assert Manifest.model_validate_json(manifest.as_json()) == manifest


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("matches = 10\nseed = = 3\n", "line 2"),
        ('games = ["abcs"', "line 1"),
        ('out = "C:\\Users\\me"', "single quotes"),
        ("matchs = 10", 'Did you mean "matches"'),
        ("[hosting]\nsandbx = true", 'hosting: There is no key "sandbx". Did you mean "sandbox"'),
        ('[[bots]]\nbot = "a"\n[[bots]]\nbto = "b"', '[[bots]] 2: There is no key "bto"'),
        ('[[bots]]\nbot = "a"\nmatches = 5', "Move it above the first table"),
        ('games = "abcs"', "games: It should be a list"),
        ("matches = 0", "matches: It should be at least 1"),
        ("matches = true", "matches: It should be a valid integer"),
        ('move_time = "fast"', "no duration"),
        ("a = " + "[" * 10_000, "nested too deeply"),
        ("#" * 2_000_000, "over the limit of 1 MiB"),
    ],
    ids=range(13),
)
def test_a_bad_file_gets_the_place_and_the_cause(text, words):
    with pytest.raises(BadInput) as error:
        parse_toml(text.encode(), Tournament, "cup.toml")
    assert str(error.value).startswith("cup.toml")
    assert words in str(error.value)
