from arena.packages.manifest import Manifest
from arena.packages.version import BotVersion
from arena.store.public import write_public_copy
from arena.store.reader import read
from arena.store.records import Exclusion
from arena.store.writer import write
from tests.support.local import play_locally


def test_the_copy_has_neither_a_bots_commands_nor_the_words_of_its_failure(tmp_path):
    folder = play_locally(tmp_path / "results", ["abcs"], ["random", "greedy"], groups=1)
    commands = dict.fromkeys(("run", "fetch", "build", "requirements", "ignore"), ("SECRET",))
    bot = BotVersion("owls", Manifest(name="owls", **commands), "files")
    with write(folder) as store:
        store.register_versions([bot], None)
        store.exclude(Exclusion("abcs", bot.key, False, 'could not run "/home/SECRET"'))
    write_public_copy(folder, public := tmp_path / "public")
    assert b"SECRET" not in (public / "arena.sqlite").read_bytes()
    with read(public) as store:
        bots = [version.package for version in store.versions().values()]
        assert {each.manifest.name: each.built_in for each in bots} == {
            "random": "random",
            "greedy": "greedy",
            "owls": "",
        }
        assert list(map(str, store.exclusions())) == [
            "owls was left out of abcs: it could not start or answer."
        ]
