import csv
import io
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest

from arena.competition.intake.roster_file import read_roster
from arena.competition.ledger import Ledger
from arena.competition.registry import submissions
from arena.competition.registry.records import SubmissionState
from arena.competition.registry.registry import MetadataKey, RateLimitKind, Registry, hash_token
from arena.config.calendar import ExtraTime
from arena.config.competition import Competition
from arena.packages.manifest import Manifest
from arena.packages.version import BotVersion
from engine.errors import BadInput
from tests.support.command import arena


@pytest.fixture
def registry(tmp_path):
    return Registry(tmp_path, create=True)


def test_a_token_is_printed_alone_and_stored_only_as_a_hash(tmp_path):
    token = arena("team", "add", "owls", "--out", tmp_path).stdout.removesuffix("\n")
    assert Registry(tmp_path).team_with_hash(hash_token(token)).name == "owls"
    assert not [path for path in tmp_path.iterdir() if token.encode() in path.read_bytes()]
    arena("team", "extend", "owls", "36h", "--out", tmp_path)
    arena("team", "revoke", "owls", "--out", tmp_path)
    assert Registry(tmp_path).team_with_hash(hash_token(token)) is None
    listed = arena("team", "list", "--out", tmp_path).stdout.splitlines()[-1]
    assert listed.split() == ["owls", "revoked", "0", "36.0", "h"]


def test_adding_a_team_names_the_folder_and_says_when_the_competition_is_new(tmp_path):
    arena("team", "add", "random", cwd=tmp_path, status=2)
    first, second = (arena("team", "add", name, cwd=tmp_path).stderr for name in ("owls", "larks"))
    assert f'"{tmp_path / "results"}"' in second
    assert ("new competition" in first, "new competition" in second) == (True, False)


def test_a_name_that_is_listed_twice_is_told_from_one_that_is_taken(registry):
    with pytest.raises(BadInput, match='names "Owls" twice'):
        registry.add_teams(["owls", "Owls"])
    registry.add_teams(["owls"])
    with pytest.raises(BadInput, match=r"renew owls$"):
        registry.add_teams(["Owls"])


def test_extra_time_needs_a_unit_unless_it_is_none(registry):
    registry.add_teams(["owls"])
    registry.extend("owls", ExtraTime(60))
    assert "unit" in arena("team", "extend", "owls", "2", "--out", registry.folder, status=2).stderr
    arena("team", "extend", "owls", "0", "--out", registry.folder)
    assert registry.teams()[0].extra_time(1) == ExtraTime()


def test_a_roster_gives_each_team_a_token(tmp_path):
    (tmp_path / "roster.csv").write_text('\ufeffEmail,Team\na,"Owls, Inc"\n\nb,=1+1\n', "utf-8")
    said = arena("team", "add", "--csv", "roster.csv", cwd=tmp_path).stdout
    tokens = {row["team"]: row["token"] for row in csv.DictReader(io.StringIO(said))}
    registry = Registry(tmp_path / "results")
    assert list(tokens) == ["Owls, Inc", "'=1+1"]
    assert [registry.team_with_hash(hash_token(token)).name for token in tokens.values()] == [
        "Owls, Inc",
        "=1+1",
    ]


@pytest.mark.parametrize(
    "text", ["Cup roster\n\nTeam Name,email\na,x\nb,y\n", "name\r\na\r\nb", "id;team\n1;a\n2; b \n"]
)
def test_a_roster_is_read_as_spreadsheets_write_it(tmp_path, text):
    (tmp_path / "roster.csv").write_text(text)
    assert [row.team for row in read_roster(tmp_path / "roster.csv")] == ["a", "b"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("team", "no team"),
        ("a\nb", "no header"),
        ("id,team\n1", "names no team"),
        ('team\n"a', "valid CSV"),
    ],
)
def test_a_bad_roster_is_refused(tmp_path, text, words):
    (tmp_path / "roster.csv").write_text(text)
    with pytest.raises(BadInput, match=words):
        read_roster(tmp_path / "roster.csv")


@pytest.mark.parametrize("name", ["OWLS", "Random", "larks (remote)", "", " ", "a\nb", "x" * 49])
def test_one_bad_name_adds_no_team(registry, name):
    with pytest.raises(BadInput):
        registry.add_teams(["owls", name])
    assert not registry.teams()


def test_the_entrant_is_the_last_submitted_that_qualified_in_any_order_of_verdicts(registry):
    registry.add_teams(["owls"])
    manifest = Manifest(name="mine", run=("bot",))
    sent = [
        submissions.add(registry, BotVersion("owls", manifest, files), "", 0) for files in "abcd"
    ]
    for number, state in (
        (1, SubmissionState.QUALIFIED),
        (2, SubmissionState.FAILED),
        (0, SubmissionState.QUALIFIED),
    ):
        submissions.record_verdict(registry, replace(sent[number], state=state))
    ledger = Ledger.of(registry, Competition(games=["abcs"]))
    assert ledger.entrants(ledger.current)["owls"].files == "b"
    assert submissions.pending(registry) == [sent[3]]


def test_an_allowance_comes_back_after_an_hour_and_not_after_a_restart(registry, monkeypatch):
    def attempt(at):
        monkeypatch.setattr("arena.competition.registry.registry.time.time", lambda: at)
        left, grows_at = Registry(registry.folder).attempt("owls", RateLimitKind.SUBMISSION, 2)
        return 0 if left else grows_at - at

    assert [attempt(at) for at in (0, 600, 1000, 3600, 3601)] == [0, 0, 2600, 0, 599]


def test_writers_at_once_never_share_a_deal(tmp_path):
    with ThreadPoolExecutor(4) as threads:
        spans = threads.map(lambda _: Registry(tmp_path, create=True).reserve_deals(5), range(20))
    assert sorted(counter for span in spans for counter in span) == list(range(100))


def test_a_registry_from_a_later_release_is_refused(registry):
    with closing(sqlite3.connect(registry.folder / "competition.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(BadInput, match="Upgrade"):
        Registry(registry.folder)


def test_the_folder_is_the_owners_alone_even_if_it_was_not_before(registry):
    registry.folder.chmod(0o755)
    arena("team", "list", "--out", registry.folder)
    assert registry.folder.stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize(
    "name", ["Night  0wls", "r\u0430ndom", "Hou\u200dse", "Night Owls (rernote)"]
)
def test_a_new_team_cannot_imitate_a_team_or_a_bot(registry, name):
    registry.add_teams(["Night Owls"])
    registry.set_metadata(MetadataKey.HOUSE_BOTS, ["house"])
    with pytest.raises(BadInput, match=r"already|reserved"):
        registry.add_teams([name])


def test_a_roster_gets_tidy_names_and_a_stored_name_keeps_working(tmp_path):
    registry = Registry(tmp_path / "results", create=True)
    with registry.transaction() as sql:
        sql.execute("INSERT INTO teams (name) VALUES ('Old  Owls')")
    (tmp_path / "roster.csv").write_text("ID,Team\n1,Old  Owls\n2,猫\u3000組\n3,猫 組\n", "utf-8")
    flags = "--csv", tmp_path / "roster.csv", "--update", "--students", "--out", registry.folder
    rows = list(csv.DictReader(io.StringIO(arena("team", "add", *flags).stdout)))
    assert [registry.team_with_hash(hash_token(row["token"])).name for row in rows] == [
        "猫 組",
        "猫 組",
    ]
    assert [team.name for team in registry.teams()] == ["Old  Owls", "猫 組"]
    assert "No team is new, so there are no new tokens." in arena("team", "add", *flags).stderr


@pytest.mark.parametrize("stored", ["", "{", "[1]", "7", '{"name": "mine"}'])
def test_a_damaged_manifest_gives_a_bot_that_cannot_start(registry, stored):
    registry.add_teams(["owls"])
    submissions.add(registry, BotVersion("owls", Manifest(name="mine", run=("bot",)), "a"), "", 0)
    with registry.transaction() as sql:
        sql.execute("UPDATE submissions SET manifest = ?", [stored])
    (read_back,) = submissions.of_team(registry, "owls")
    assert "is damaged" in read_back.package.manifest.run[0]
