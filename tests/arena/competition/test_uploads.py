import gzip
import tarfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.competition.errors import TooLarge
from arena.competition.uploads import repack
from arena.config.competition import TeamLimits
from arena.packages.archive import ArchiveStore
from engine.errors import BadInput
from tests.support.competition import MANIFEST, RANDOM, bot, tar

SMALL = TeamLimits(files=20, unpacked_size="1M")
FILES = {"bot.toml": MANIFEST, "bot.py": RANDOM}


def take(folder, data):
    (folder / "upload").write_bytes(data)
    return repack(folder / "upload", ArchiveStore(folder / "archives"), SMALL)


def special(kind, **fields):
    entry = tarfile.TarInfo()
    entry.type = kind
    for name, value in fields.items():
        setattr(entry, name, value)
    return entry


def test_an_upload_has_the_version_of_its_folder_however_it_was_packed(tmp_path):
    (tmp_path / "mine").mkdir()
    for name, text in FILES.items():
        (tmp_path / "mine" / name).write_text(text)
    version = ArchiveStore(tmp_path / "own").add_folder(tmp_path / "mine").version
    litter = {".": special(tarfile.DIRTYPE), "./.git/HEAD": "main"}
    other = tar(litter | {f"./{name}": text for name, text in reversed(FILES.items())}, "w:gz")
    assert take(tmp_path, bot()).version == take(tmp_path, other).version == version


def test_a_program_stays_executable_and_nothing_more(tmp_path):
    package = take(tmp_path, tar(FILES | {"run": special(tarfile.REGTYPE, mode=0o6777)}))
    with tarfile.open(ArchiveStore(tmp_path / "archives").path(package)) as archive:
        assert archive.getmember("run").mode == 0o755


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ({"../out": "x"}, "leaves the bot's folder"),
        ({"a/../../out": "x"}, "leaves the bot's folder"),
        ({"/nowhere/out": "x"}, "leaves the bot's folder"),
        ({"link": special(tarfile.SYMTYPE, linkname="..")}, "a link"),
        ({"link": special(tarfile.LNKTYPE, linkname="bot.py")}, "a link"),
        ({"null": special(tarfile.CHRTYPE)}, "a device"),
        ({"disk": special(tarfile.BLKTYPE)}, "a device"),
        ({"pipe": special(tarfile.FIFOTYPE)}, "special file"),
        ({"a/" * 50 + "b": ""}, "40 levels"),
        ({"n" * 300: ""}, "Rename it"),
        ({"./bot.py": "again"}, "Rename it"),
        ({"bot.py/within": ""}, "Rename it"),
        ({"bot.toml": "name = 3"}, "^bot.toml: "),
    ],
)
def test_an_unsafe_archive_is_refused_and_leaves_nothing(tmp_path, more, words):
    (tmp_path / "own").mkdir()
    with pytest.raises(BadInput, match=words):
        take(tmp_path / "own", tar(FILES | more))
    assert [path.name for path in tmp_path.rglob("*")] == ["own", "upload"]


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ({f"f{number}": "" for number in range(19)}, "20 files"),
        ({"a/" * 30 + "b": ""}, "20 files and folders"),
        ({"zeros": "\0" * (1 << 20)}, "1 MiB unpacked"),
        ({"x": special(tarfile.REGTYPE, pax_headers={"comment": "0" * 10**6})}, "header"),
    ],
)
def test_an_archive_over_a_limit_is_refused_however_small_it_packs(tmp_path, more, words):
    archive = tar(FILES | more, "w:gz")
    assert len(archive) < 5000
    with pytest.raises(TooLarge, match=words):
        take(tmp_path, archive)


def test_an_archive_at_the_limit_of_files_is_taken(tmp_path):
    assert take(tmp_path, tar(FILES | {f"f{number}": "x" * 50_000 for number in range(18)})).files


def test_an_archive_of_the_folder_above_is_told_what_is_missing(tmp_path):
    with pytest.raises(BadInput, match=r"no bot\.toml at its top"):
        take(tmp_path, tar({"mine/bot.toml": MANIFEST}))


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.integers(0, 2047), st.binary(max_size=8), st.integers(0, 3000), st.booleans())
def test_a_damaged_archive_is_taken_or_refused_in_words(tmp_path_factory, at, junk, cut, zipped):
    whole = gzip.compress(bot(), mtime=0) if zipped else bot()
    at %= len(whole)
    damaged = (whole[:at] + junk + whole[at + len(junk) :])[:cut]
    try:
        outcome = take(tmp_path_factory.mktemp("upload"), damaged).version
    except BadInput as error:
        outcome = str(error)
    assert outcome.startswith("v") or outcome.endswith(".")
