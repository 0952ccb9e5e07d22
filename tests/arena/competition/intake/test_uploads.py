import gzip
import tarfile
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.competition.errors import TooLarge
from arena.competition.intake.uploads import repack
from arena.config.service import TeamLimits
from arena.packages.archive import ArchiveStore
from engine.errors import BadInput
from tests.support.competition import MANIFEST, RANDOM, bot, tar, zipped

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


@pytest.mark.parametrize(
    ("pack", "program"), [(tar, special(tarfile.REGTYPE, mode=0o6777)), (zipped, (0o106777, ""))]
)
def test_a_program_stays_executable_and_nothing_more(tmp_path, pack, program):
    package = take(tmp_path, pack(FILES | {"run": program}))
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


def within(folder, files):
    return {folder + name: text for name, text in files.items()}


def test_the_same_files_are_one_version_however_windows_or_macos_packs_them(tmp_path):
    files = FILES | {"data/é.txt": "1"}
    finder = {"my bot/": (0o40755, ""), "my bot/.DS_Store": "", "__MACOSX/my bot/._bot.py": ""}
    unmarked = {name.replace("é", "##"): text for name, text in files.items()}
    powershell = {name.replace("/", "\\"): text for name, text in within("mine/", files).items()}
    archives = [
        tar(files),
        tar({"._mine": ""} | within("mine/", files), "w:gz"),
        zipped(files, system=0),
        zipped(within("mine/mine/", files), system=0, method=zipfile.ZIP_STORED),
        zipped({"mine\\data\\": ""} | powershell, system=0),
        zipped(finder | within("my bot/", unmarked)).replace(b"/##.txt", "/é.txt".encode()),
    ]
    assert len({take(tmp_path, archive).version for archive in archives}) == 1


@pytest.mark.parametrize("pack", [tar, zipped])
@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"bot.py": RANDOM}, "send that file as it is"),
        (within("a/", FILES) | within("b/", FILES), "'b/bot.toml' is outside the folder 'a'"),
    ],
)
def test_an_archive_that_is_not_one_bot_is_told_what_to_pack(tmp_path, pack, files, words):
    with pytest.raises(BadInput, match=words):
        take(tmp_path, pack(files))


@pytest.mark.parametrize(
    ("archive", "words"),
    [
        (zipped(FILES | {"../out": "x"}), "leaves the bot's folder"),
        (zipped(FILES | {"..\\out": "x"}, system=0), "leaves the bot's folder"),
        (zipped(FILES | {"/nowhere/out": "x"}), "leaves the bot's folder"),
        (zipped(FILES | {"link": (0o120777, "..")}), "a link"),
        (zipped(FILES | {"pipe": (0o010644, "")}), "special file"),
        (zipped(FILES | {"a/" * 50 + "b": ""}), "40 levels"),
        (zipped(FILES | {"./bot.py": "again"}), "Rename it"),
        (zipped(FILES | {f"f{number}": "" for number in range(19)}), "20 files"),
        (zipped(FILES | {f"__MACOSX/{number}": "" for number in range(3000)}), "20 files"),
        (zipped(FILES | {"zeros": "\0" * (1 << 20)}), "1 MiB unpacked"),
        (zipped(FILES, method=zipfile.ZIP_BZIP2), "unusual compression"),
        (zipped(FILES).replace(b"\x14\0\0\0\x08", b"\x14\0\1\0\x08"), "password"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_zip_file_gets_the_same_checks(tmp_path, archive, words):
    with pytest.raises(BadInput, match=words):
        take(tmp_path, archive)
    assert [path.name for path in tmp_path.rglob("*")] == ["upload"]


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(
    st.sampled_from([bot(), gzip.compress(bot(), mtime=0), zipped(FILES)]),
    *(st.integers(0, 2047), st.binary(max_size=8), st.integers(0, 3000)),
)
def test_a_damaged_archive_is_taken_or_refused_in_words(tmp_path_factory, whole, at, junk, cut):
    at %= len(whole)
    damaged = (whole[:at] + junk + whole[at + len(junk) :])[:cut]
    try:
        outcome = take(tmp_path_factory.mktemp("upload"), damaged).version
    except BadInput as error:
        outcome = str(error)
    assert outcome.startswith("v") or outcome.endswith(".")


def names_in(folder, package):
    with tarfile.open(ArchiveStore(folder / "archives").path(package)) as archive:
        return set(archive.getnames()) - set(FILES)


def with_raw_name(files, name, system):
    """Adds a file whose name is these bytes, with no mark that says how they are encoded."""
    stand_in = "#" * len(name)
    return zipped(files | {stand_in: "1"}, system).replace(stand_in.encode(), name)


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("策略.py", "gbk"),
        ("模.py", "gbk"),  # Its bytes are valid UTF-8 too.
        ("表/戦略.py", "cp932"),  # The second byte of 表 is that of a backslash.
        ("전략.py", "cp949"),
        ("策略.py", "cp950"),
        ("стратегия.py", "cp866"),
        ("łódź.py", "cp852"),
        ("stratégie.py", "cp850"),
    ],
)
def test_a_name_from_windows_is_read_as_the_bots_code_spells_it(tmp_path, name, encoding):
    files = FILES | {"bot.py": f"# ü, 中文\nopen('{name}')"}
    package = take(tmp_path, with_raw_name(files, name.encode(encoding), system=0))
    assert names_in(tmp_path, package) == {name}


@pytest.mark.parametrize("pack", [tar, zipped])
def test_an_accent_from_macos_is_spelt_as_an_import_looks_for_it(tmp_path, pack):
    package = take(tmp_path, pack(FILES | {"strate\u0301gie.py": ""}))
    assert names_in(tmp_path, package) == {"strat\u00e9gie.py"}


@pytest.mark.parametrize(
    "archive",
    [with_raw_name(FILES, b"caf\xe9.txt", system=3), tar(FILES | {"caf\udce9.txt": "1"})],
    ids=["zip", "tar"],
)
def test_one_name_that_is_not_utf8_does_not_spoil_an_archive(tmp_path, archive):
    (name,) = names_in(tmp_path, take(tmp_path, archive))
    assert name.encode().startswith(b"caf")


def test_the_files_that_tar_adds_on_macos_are_no_part_of_the_bot(tmp_path):
    files = FILES | {"proto/referee.proto": "syntax"}
    added = {"._bot.py": "\0\5\26\7", "proto/._referee.proto": "\0\5\26\7"}
    assert take(tmp_path, tar(files | added)).version == take(tmp_path, tar(files)).version


@pytest.mark.parametrize(
    ("pack", "link"), [(tar, special(tarfile.SYMTYPE, linkname="..")), (zipped, (0o120755, ".."))]
)
@pytest.mark.parametrize("place", ["b/.venv/bin/python", "b/env/bin/python", ".venv/bin/python"])
def test_a_link_that_is_no_part_of_the_bot_is_left_out(tmp_path, pack, link, place):
    files = within("b/", FILES | {"bot.toml": MANIFEST + "ignore = ['env']"})
    assert names_in(tmp_path, take(tmp_path, pack(files | {place: link}))) == set()


@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["tar", "tar.gz"])
def test_a_tar_that_is_cut_anywhere_before_its_end_is_refused(tmp_path, pack):
    whole = tar(FILES | {"last.py": "x"})
    for cut in range(128, 7 * tarfile.BLOCKSIZE, 128):
        with pytest.raises(BadInput, match="damaged"):
            take(tmp_path, pack(whole[:cut]))


def test_a_tar_whose_checksum_is_wrong_is_refused(tmp_path):
    changed = gzip.compress(bot(), compresslevel=0).replace(b"decide", b"decode")
    with pytest.raises(BadInput, match="damaged: CRC"):
        take(tmp_path, changed)


def test_a_program_from_windows_can_be_run(tmp_path):
    files = {"bot.toml": 'name = "mine"\nrun = ["./run.sh", "./data"]', "run.sh": "", "data": ""}
    package = take(tmp_path, zipped(files, system=0))
    with tarfile.open(ArchiveStore(tmp_path / "archives").path(package)) as archive:
        assert [entry.name for entry in archive if entry.mode == 0o755] == ["run.sh"]
