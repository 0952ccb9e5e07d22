"""Bots that are given as a command, such as `uci:stockfish`."""

import shutil
import tarfile

import pytest

from arena.config.toml import parse_toml
from arena.config.tournament import BotEntry
from arena.hosting.host import Host
from arena.packages.archive import ArchiveStore
from arena.packages.manifest import Manifest
from arena.packages.resolve import BotResolver
from engine.errors import BadInput
from engine.referee.process import HostError
from tests.support.command import arena
from tests.support.pipes import play_seats

ETHEREAL = "/usr/games/ethereal-chess"
CHESS = "openspiel.chess"


@pytest.fixture
def resolver(tmp_path):
    return BotResolver(ArchiveStore(tmp_path / "archives"), None)


@pytest.fixture
def installed(tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
    return shutil.copy(ETHEREAL, tmp_path / "bin/mine")


def rebuild(program):
    with open(program, "ab") as file:
        file.write(b"\0")


def test_an_installed_program_is_in_the_version_by_its_hash(resolver, installed, tmp_path):
    (tmp_path / "bot").mkdir()
    (tmp_path / "bot/bot.toml").write_text('name = "a"\nprotocol = "uci"\nrun = ["mine"]')
    bots = ["uci:mine", str(tmp_path / "bot")]
    before = [resolver.pack(bot).version for bot in bots]
    assert [resolver.pack(bot).version for bot in bots] == before
    rebuild(installed)
    assert {resolver.pack(bot).version for bot in bots}.isdisjoint(before)


def test_another_build_never_plays_under_a_version(installed, monkeypatch):
    build = Host.build
    monkeypatch.setattr(Host, "build", lambda *given: rebuild(installed) or build(*given))
    with pytest.raises(HostError, match=r'needs the build of "mine".*has another'):
        play_seats("uci:mine", CHESS, [0])


def test_files_that_a_command_names_are_sent_with_it(resolver, tmp_path):
    shutil.copy(ETHEREAL, tmp_path / "my engine")
    (tmp_path / "net.bin").write_text("weights")
    bot = resolver.pack("uci:'./my engine' --level=3 net.bin", base=tmp_path)
    assert (bot.name, bot.manifest.run) == ("my engine", ("./my engine", "--level=3", "net.bin"))
    assert (bot.plays(CHESS), bot.plays("higgins")) == (True, False)
    with tarfile.open(resolver.archives.path(bot)) as tar:
        assert {entry.name: entry.mode for entry in tar} == {
            "bot.toml": 0o644,
            "my engine": 0o755,
            "net.bin": 0o644,
        }


@pytest.mark.parametrize("bot", ["uci:", "uci:'open", "uci:no-such-engine", "gtp:./nothing"])
def test_a_command_that_cannot_run_is_bad_input(resolver, bot):
    with pytest.raises(BadInput, match=r"is not a command|There is no program"):
        resolver.pack(bot)


def test_options_are_written_alike_in_a_flag_and_in_a_file(resolver):
    flags = ["sf.1.option.Skill Level=3", "sf.1.nodes=5"]
    (bot,) = resolver.with_params([resolver.pack("sf.1=uci:ethereal-chess")], flags)
    assert bot.params.items() > {"option.skill level": "3", "nodes": "5"}.items()
    entry = parse_toml(b'bot = "a"\nparams = {nodes = 5, option."Skill Level" = 3}', BotEntry, "f")
    assert entry.params == {"option.Skill Level": "3", "nodes": "5"}


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ('protocol = "xboard"', "Use one of: grpc, lines, uci, gtp"),
        ('protocol = "lines"\nconcurrency = 4', "one match at a time"),
        ('protocol = "uci"\ngames = ["higgins"]', "plays only openspiel.chess"),
        ('protocol = "lines"\nreads = ["veiw"]', "the parts are view"),
        ('reads = ["view"]', "only for protocol"),
    ],
)
def test_keys_that_do_not_fit_the_protocol_are_refused(keys, words):
    with pytest.raises(BadInput, match=words):
        parse_toml(f'name = "a"\nrun = ["a"]\n{keys}'.encode(), Manifest, "bot.toml")


@pytest.mark.slow
@pytest.mark.parametrize("command", [["run", "--bot=random", "--bot=search", "--bot"], ["check"]])
def test_a_misspelt_option_stops_a_command_with_the_engines_own_list(tmp_path, command):
    flags = ["e=uci:ethereal-chess", "--param=e.option.Hsah=4", "--game", CHESS]
    flags += ["--workers=1"] if "run" in command else []
    said = arena(*command, *flags, cwd=tmp_path, status=2).stderr
    assert 'e has no option "hsah". Did you mean "Hash"? It has: Hash, Threads' in said
