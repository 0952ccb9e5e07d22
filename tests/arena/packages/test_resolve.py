import io
import tarfile

import pytest

from arena.packages import archive
from arena.store.versions import open_resolver
from engine.errors import BadInput
from tests.support.local import entered


@pytest.fixture
def resolver(tmp_path):
    with open_resolver(tmp_path / "results") as opened:
        yield opened


@pytest.fixture
def bot(tmp_path):
    (folder := tmp_path / "bot").mkdir()
    keys = 'name = "alice"\nrun = ["./go"]\nbuild = ["make"]\nignore = ["*.log", "data/raw"]'
    (folder / "bot.toml").write_text(keys)
    (folder / "main.c").write_text("first")
    return folder


def put(path, text="x"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


@pytest.mark.parametrize(
    "name",
    [
        ".git/HEAD",
        ".venv/x",
        "a/__pycache__/x",
        "target/x",
        "a/b.log",
        "data/raw/x",
        "r/arena.sqlite",
    ],
)
def test_what_is_no_part_of_a_bot_leaves_its_version_alone(resolver, bot, name):
    before = resolver.pack(str(bot)).version
    put(bot / name)
    assert resolver.pack(str(bot)).version == before


@pytest.mark.parametrize("name", ["main.c", "new.c", "src/build/x", "data/cooked"])
def test_any_other_file_makes_a_new_version(resolver, bot, name):
    before = resolver.pack(str(bot)).version
    put(bot / name)
    assert resolver.pack(str(bot)).version != before


def test_parameters_make_a_new_version_and_a_new_name_does_not(resolver, bot):
    plain = resolver.pack(str(bot))
    (tuned,) = resolver.with_params([plain], ["alice.depth=3"])
    assert (tuned.params, tuned.files) == ({"depth": "3"}, plain.files)
    assert tuned.version != plain.version == resolver.pack(f"bob={bot}").version


def test_an_archive_unpacks_to_the_files_with_their_modes(resolver, bot, tmp_path):
    put(bot / "bin/gö")
    (bot / "bin/gö").chmod(0o755)
    archive.unpack(resolver.archives.path(resolver.pack(str(bot))), copy := tmp_path / "copy")
    assert (copy / "main.c").read_text() == "first"
    assert (copy / "bin/gö").stat().st_mode & 0o777 == 0o755


def test_an_archive_cannot_write_outside_its_folder(tmp_path):
    with tarfile.open(tmp_path / "bad.tar", "w") as tar:
        tar.addfile(tarfile.TarInfo("../escaped"), io.BytesIO())
    with pytest.raises(BadInput, match="not the archive of a bot"):
        archive.unpack(tmp_path / "bad.tar", tmp_path / "copy")
    assert not (tmp_path / "escaped").exists()


def test_a_bot_past_the_size_limit_is_refused_before_it_is_read(resolver, bot):
    with (bot / "weights").open("wb") as file:
        file.truncate(archive.MAX_BOT_BYTES + 1)
    with pytest.raises(BadInput, match="over the limit"):
        resolver.pack(str(bot))


@pytest.mark.parametrize("name", ["bot.zip", "BOT.ZIP", "bot.tar.gz"])
def test_an_archive_in_place_of_a_folder_is_refused_with_the_fix(resolver, tmp_path, name):
    put(tmp_path / name)
    with pytest.raises(BadInput, match=r"is an archive\. Unpack it"):
        resolver.pack(str(tmp_path / name))


def test_a_loop_of_links_is_named(resolver, bot):
    (bot / "again").symlink_to(bot)
    with pytest.raises(BadInput, match=r"again.* loop of links"):
        resolver.pack(str(bot))


class TestKeptVersions:
    @pytest.fixture
    def versions(self, tmp_path, bot):
        kept = []
        for text in ("first", "second"):
            put(bot / "main.c", text)
            with entered(tmp_path / "results", [], [bot]) as (_, _, packages):
                kept += packages.values()
        return kept

    def test_previous_is_the_one_before_the_newest(self, resolver, versions):
        assert resolver.pack("alice@previous") == versions[0]
        assert resolver.archives.path(versions[0]).exists()

    def test_after_an_edit_previous_is_the_last_that_played(self, resolver, versions, bot):
        put(bot / "main.c", "third")
        resolver.pack(str(bot))
        assert resolver.pack("alice@previous") == versions[1]

    def test_the_start_of_a_hash_names_one(self, resolver, versions):
        assert resolver.pack(f"alice@{versions[1].version[:7]}") == versions[1]

    def test_an_unknown_hash_gets_the_list(self, resolver, versions):
        with pytest.raises(BadInput, match=versions[1].key):
            resolver.pack("alice@0123456789ab")
