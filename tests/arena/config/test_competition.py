import re

import pytest

from arena.client.competition import CompetitionClient
from arena.competition.service.preflight import require_tls
from arena.config.address import Address
from arena.config.competition import Competition
from arena.config.rounds import FinalSettings, LateSettings
from arena.config.service import LadderSettings, RemoteSettings, TeamLimits, Tls
from arena.config.toml import parse_toml
from arena.programs.competition_file import read_competition
from engine.errors import BadInput
from tests.support.pages import ROOT

ONE = '[[rounds]]\nname = "One"\ndeadline = 2030-06-01T18:00:00Z\n'


@pytest.fixture
def config(tmp_path):
    def read(text=""):
        (tmp_path / "cup.toml").write_text(f'games = ["higgins:seats=2"]\n{text}')
        return read_competition(tmp_path / "cup.toml")

    return read


@pytest.mark.parametrize("text", ["", '[hosting]\nmemory = "2G"'])
def test_the_sandbox_is_on_unless_the_file_says_otherwise(config, text):
    assert config(text).hosting.sandbox


def test_fetching_stays_off_even_without_the_sandbox(config):
    assert not config("hosting = { sandbox = false }").hosting.sandbox
    assert not config("hosting = { sandbox = false }").hosting.may_fetch
    assert not config().with_sandbox(False).hosting.may_fetch
    assert config("hosting = { fetch = true }").hosting.may_fetch


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("deadline = 2030-06-01T18:00:00", "has no time zone"),
        ("deadline = 2030-06-01", "with a time zone"),
        ('deadline = "soon"', "with a time zone"),
        ("weights = { dice = 2 }", 'no board in games "dice"'),
        ("weights = { higgins = -1 }", "weights"),
        ('listen = "everywhere"', "HOST:PORT"),
        ("web = 8080", "HOST:PORT"),
        ("ladder = { caps = 3 }", 'Did you mean "cap"'),
        ("allowances = { upload_size = 5 }", "with a unit"),
        ('[[rounds]]\nname = "One"', r'rounds]] 1: The key "deadline" is missing'),
        (f"deadline = 2030-06-01T18:00:00Z\n{ONE}", "Remove the one at the top"),
        (ONE + ONE.replace("One", "ONE").replace("2030", "2031"), 'Two rounds are called "ONE"'),
        (ONE + ONE.replace("One", "Two"), 'deadline of "Two" must be after that of "One"'),
        (f"{ONE}weights = {{ dice = 2 }}", 'rounds]] 1: weights: .*"dice"'),
        (f"{ONE}move_time = 0", "rounds]] 1: move_time"),
        (f"{ONE}hosting.memroy = 0", 'Did you mean "memory"'),
    ],
)
def test_a_bad_key_is_named(config, text, words):
    with pytest.raises(BadInput, match=words):
        config(text)


def test_a_round_changes_only_the_keys_that_it_names(config):
    top = 'time_bank = 5\nweights = { dice = 3 }\nhosting.disk = "1G"\nfinal.matches = 7\n'
    own = 'games = ["dice"]\nmove_time = "2s"\nhosting.memory = "2G"\nfinal.baselines = ["random"]'
    whole = config(top + ONE + own)
    one = whole.for_round(whole.rounds[0])
    assert (one.games, one.weights, one.move_time, one.time_bank) == (("dice",), {"dice": 3}, 2, 5)
    assert (one.hosting.memory, one.hosting.disk, one.hosting.sandbox) == (2 << 30, 1 << 30, True)
    assert (one.final.matches, one.final.baselines, one.deadline.year) == (7, ("random",), 2030)


def test_the_pages_are_on_the_next_port_unless_they_are_moved_or_off(config):
    assert str(config('listen = "[::1]:7000"').web_address) == "[::1]:7001"
    assert str(config('web = "localhost:80"').web_address) == "localhost:80"
    assert config("web = false").web_address is None


@pytest.mark.parametrize("host", ["0.0.0.0", "[::]", "127.0.0.1.example.org", "192.0.2.1"])
def test_beyond_loopback_it_needs_tls_or_the_flag(config, host):
    exposed = config(f'listen = "{host}:7000"')
    with pytest.raises(BadInput, match="needs TLS"):
        require_tls(exposed, insecure=False)
    require_tls(exposed, insecure=True)


@pytest.mark.parametrize(
    ("key", "words"), [("no", 'Cannot read ".*no": No such file'), ("cup.toml", "belong together")]
)
def test_a_certificate_that_cannot_be_used_is_refused(config, key, words):
    with pytest.raises(BadInput, match=words):
        require_tls(config(f'tls = {{ certificate = "cup.toml", key = "{key}" }}'), insecure=False)


@pytest.mark.parametrize(
    ("server", "secure"),
    [
        ("127.0.0.1:1", False),
        ("localhost:1", False),
        ("https://localhost:1", True),
        ("cup.invalid:1", True),
        ("http://cup.invalid:1", False),
    ],
)
def test_a_token_leaves_the_machine_in_the_clear_only_when_asked(monkeypatch, server, secure):
    monkeypatch.setenv("ARENA_TOKEN", "abc")
    named = CompetitionClient.named(server, None)
    assert (named.credentials is not None) == secure
    assert named.address == Address.parse(server.rpartition("/")[2])


def test_the_references_file_is_valid_and_it_describes_every_key():
    guide = (ROOT / "docs/competition-file.md").read_text()
    file = re.search(r"```toml\n(.*?)```", guide, re.DOTALL)[1]
    assert parse_toml(file.encode(), Competition, "the guide").deadline.year == 2030
    tables = {
        "tls": Tls,
        "ladder": LadderSettings,
        "remote": RemoteSettings,
        "final": FinalSettings,
        "late": LateSettings,
    }
    keys = {f"{name}.{key}" for name, table in tables.items() for key in table.model_fields}
    keys |= {*TeamLimits.model_fields, *Competition.model_fields} - {*tables}
    assert [key for key in keys if not re.search(rf"`\[*{key}\]*`", guide)] == []
