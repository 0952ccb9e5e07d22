import pytest

from arena.config.toml import parse_toml, parse_values
from arena.config.tournament import Tournament
from arena.packages.manifest import Manifest
from engine.errors import BadInput

MANIFEST = 'name = "Zoé"\nrun = ["python", "bot.py"]\nmemory = "1.5G"\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_file_saved_on_windows_reads_the_same(encoding, newline):
    data = MANIFEST.replace("\n", newline).encode(encoding)
    assert parse_toml(data, Manifest, "bot.toml") == parse_toml(MANIFEST.encode(), Manifest, "")


@pytest.mark.parametrize("name", ["é", "Ã©", "Œ’s €", "ñandú", "Ärger ß"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_short_file_reads_as_it_did_in_the_first_release(name, encoding):
    data = f'name="{name}"\nrun=["a"]'.encode(encoding)
    # These bytes are valid UTF-8 too, and that always wins.
    expected = "é" if (name, encoding) == ("Ã©", "cp1252") else name
    assert parse_toml(data, Manifest, "bot.toml").name == expected


@pytest.mark.parametrize("quote", ["'", '"', "'''", '"""'])
def test_the_limits_do_not_count_what_is_in_strings_and_comments(quote):
    text = "a." * 99 + "[{" * 99 + "9" * 999
    file = f"name = 'x' # it's {text}\nrun = [{quote}{text}{quote}]"
    assert parse_toml(file.encode(), Manifest, "bot.toml").run == (text,)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("matches = 10\nseed = = 3\n", "line 2"),
        ('games = ["abcs"', "line 1"),
        ('out = "C:\\Users\\me"', "single quotes"),
        ("max_time = 1h\n\nseed = 1\n", "in line 1, which is `max_time = 1h`. A line has one key"),
        ("out = “cup”", 'which is `out = “cup”`. A value is missing or wrong. Put text in "str'),
        ('seed = 1\nout = "cup\nmatches = 1', 'line 2, which is `out = "cup`. The quotes'),
        ('games = ["abcs"\n\n', 'line 1, which is `games = ["abcs"`. A list lacks'),
        ("seed: 1", "key = value"),
        ("seed = 1\nseed = 2\n", "line 2, which is `seed = 2`. This key has a value already"),
        ("[hosting\n", "line 1, which is `[hosting`. Expected ']'"),
        ("matchs = 10", 'Did you mean "matches"'),
        ("[hosting]\nsandbx = true", 'hosting: There is no key "sandbx". Did you mean "sandbox"'),
        ('[[bots]]\nbot = "a"\n[[bots]]\nbto = "b"', '[[bots]] 2: There is no key "bto"'),
        ('[[bots]]\nbot = "a"\nmatches = 5', "Move it above the first table"),
        ('packages = ["torch"]', 'no key "packages" at the top. Move it to [hosting].'),
        ('hosting.packages = ["six", "a b"]', "hosting: packages: Item 2: Write one name"),
        ("hosting.fetch = true\n[hosting]", "`[hosting]`. This table already has keys above"),
        ("[hosting]\nhosting.fetch = true", 'write each key without "hosting." before it'),
        ('games = "abcs"', "games: It should be a list"),
        ("matches = 0", "matches: It should be at least 1"),
        ("matches = true", "matches: It should be a valid integer"),
        ('move_time = "fast"', "not a valid duration"),
        ("a = " + "[" * 10_000, "nested too deeply"),
        ("#" * 2_000_000, "over the limit of 1 MiB"),
        (".".join("a" * 16_000) + " = 1", "line 1: This is nested too deeply"),
        ("\n[" + " . ".join(["'a'", '"]"'] * 4000) + "]", "line 2: This is nested too deeply"),
        ('x = """\n""""\n' + "a." * 40 + "a = 1", "line 3: This is nested too deeply"),
        ("seed = 1\nmatches = " + "9" * 5000, "line 2: matches: A number or a key is over"),
        ("matches = 0x" + "f_" * 5000 + "f", "over the limit of 200 characters"),
        ("".join(f"k{n}.a.b.c = 1\n" for n in range(30_000)), "over 100,000 keys and values"),
        ('a = "' + '\\"' * 400_000, "not valid TOML"),
        ("PK\3\4\x14\0\0\0\x08\0bot.toml\xff\1", "not text"),
        ("\0\1\2\xff" * 9, "not valid TOML"),  # These bytes are also UTF-16.
    ],
    ids=lambda text: ascii(text[:20]),
)
def test_a_bad_file_gets_the_place_and_the_cause(text, words):
    with pytest.raises(BadInput) as error:
        parse_toml(text.encode(), Tournament, "cup.toml")
    assert str(error.value).startswith("cup.toml")
    assert words in str(error.value)


@pytest.mark.parametrize("name", ["Søren", "Niccolò", "Mosè", "Åsa", "Œ’s €", "Dvoøák", "Èerný"])
def test_a_file_in_windows_1252_is_never_taken_for_another_code_page(name):
    assert parse_values(f'name = "{name}"'.encode("cp1252"), "bot.toml") == {"name": name}


def test_bytes_that_windows_1252_lacks_are_read_as_latin_1():
    assert parse_values("# Šťastný\nseats = 2".encode("cp1250"), "cup.toml") == {"seats": 2}
