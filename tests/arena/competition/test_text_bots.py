"""Bots that speak text, in a running competition that doesn't fetch."""

import io
import tomllib
import zipfile
from functools import partial

import pytest

from tests.support.command import wait_until
from tests.support.competition import Service
from tests.support.local import BAD_BOTS, bad, stored_faults
from tests.support.web import Visitor

pytestmark = pytest.mark.slow
FILE = """
games = ["higgins", "openspiel.chess"]
bots = ["random", { bot = "uci:ethereal-chess", params = { depth = 1, option.Hash = 2 } }]
workers = 1
drain_time = 0
starters = ["python", "typescript", "c"]
ladder = { cap = 2 }
"""


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("cup"), FILE) as service:
        wait_until(lambda: "Starters on offer" in service.log)
        yield service


def starter(service, language):
    download = Visitor(service.web).get(f"starters/higgins/{language}.zip")
    return zipfile.ZipFile(io.BytesIO(download.content))


@pytest.mark.parametrize("language", ["python", "typescript", "c"])
def test_a_starter_needs_no_download(service, language):
    manifest = tomllib.loads(starter(service, language).read(f"{language}-bot/bot.toml").decode())
    assert "fetch" not in manifest
    assert manifest.get("protocol") == (None if language == "python" else "lines")


def test_the_c_starter_is_accepted_and_meets_an_engine_on_the_ladder(service, tmp_path):
    team = service.team()
    starter(service, "c").extractall(tmp_path)
    team.arena("submit", tmp_path / "c-bot")
    assert wait_until(lambda: service.row("openspiel.chess", team.name))
    assert wait_until(lambda: service.row("openspiel.chess", "ethereal-chess"))
    assert stored_faults(service.out) == []


@pytest.mark.parametrize(
    "bot", [[BAD_BOTS / "piped", "--game=higgins"], ["e=uci:ethereal-chess", "--param=e.depth=2"]]
)
def test_a_text_bot_plays_through_connect(service, bot):
    said = service.team().arena("connect", *bot, "--against", "random").stderr
    assert ("It ranked" in said, "forfeited" in said) == (True, False)


def test_connect_names_a_text_bots_mistake(service):
    flags = ["--param=piped.mistake=debug", "--param=piped.seats=01"]
    flags += ["--game=higgins", "--against=random"]
    said = service.team().arena("connect", BAD_BOTS / "piped", *flags, status=1).stderr
    assert 'piped printed "thinking about it", where the index of an option was expected' in said


def test_remote_bots_play_under_a_clock_and_can_lose_on_time(tmp_path):
    file = 'games = ["openspiel.chess"]\nbots = ["random"]\nworkers = 1\ndrain_time = 0\n'
    with Service(tmp_path, f'{file}clock = "2+0.1"\nremote.allowance = 0.1') as service:
        connect = partial(service.team().arena, "connect", "--against=random")
        said = connect("e=uci:ethereal-chess", "--param=e.depth=3").stderr
        assert ("It ranked 1" in said, "forfeited" in said) == (True, False)
        said = connect(bad("timed"), "--param=timed.sleep=0.9").stderr
        assert ("left on its clock" in said, "It ranked 2" in said) == (True, True)
