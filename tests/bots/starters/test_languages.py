"""Builds the six starters with their real toolchains, as an author and an organiser would."""

import asyncio
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from arena.config.hosting import HostingSettings
from arena.devtools import scaffold
from arena.hosting.host import Host
from arena.packages.archive import ArchiveStore
from arena.store.reader import read
from engine.catalog import game_ids
from engine.match import Match
from tests.support.local import stored_matches

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]

PROGRAMS = {
    "python": [],
    "typescript": ["node", "npm"],
    "go": ["go"],
    "rust": ["cargo"],
    "java": ["javac", "mvn"],
    "cpp": ["g++", "make", "pkg-config", "protoc", "grpc_cpp_plugin"],
}
# What each README says to do for a competition that doesn't fetch: a command, and what to delete
# from bot.toml.
VENDORING = {
    "typescript": ("npm install", r'^fetch = .*\n|"/node_modules", '),
    "go": ("go mod vendor", None),
    "rust": ("mkdir -p .cargo && cargo vendor > .cargo/config.toml", None),
    "java": ("mvn package", r"^(fetch|build|ignore) = .*\n"),
}
GAMES = game_ids(outside=False)
# Builds take minutes, so the tests that can reuse them run in one pytest worker.
shares_builds = pytest.mark.xdist_group("starters")


@pytest.fixture
def starter(lasting_arena, require):
    def folder(language):
        require(*PROGRAMS[language])
        if not (lasting_arena.folder / language).exists():
            lasting_arena("new", language, "--language", language)
        return lasting_arena.folder / language

    return folder


def build_without_optimising(folder):
    """Saves minutes. The starters are built as they are shipped once, outside the sandbox."""
    for file in filter(Path.exists, [folder / "Cargo.toml", folder / "Makefile"]):
        file.write_text(re.sub(r"(opt-level = |-O)\d", r"\g<1>0", file.read_text()))


def bots_that_sent_actions(folder):
    names = set()
    with read(folder) as store:
        for stored in stored_matches(folder):
            replay = store.replay(stored)
            answers = replay.answers(Match(replay.board, replay.deal))
            names |= {stored.seats[seat].bot for seat, sent in answers if isinstance(sent, bytes)}
    return names


def play(arena, name, bots, *flags, fetch):
    """Plays every game, and checks that each bot got to play each, with no fault."""
    file = arena.folder / f"{name}.toml"
    file.write_text(f"[hosting]\nfetch = {json.dumps(fetch)}\n")
    entries = [f"--bot={bot}" for bot in bots]
    arena("run", file, *flags, *entries, "--matches=40", "--seed=1", f"--out={name}")
    rows = list(map(json.loads, arena("export", name, "--format=jsonl").splitlines()))
    assert [row for row in rows if row["fault"]] == []
    played = {(row["board"], row["bot"]) for row in rows}
    assert played >= {(game, bot.name) for game in GAMES for bot in bots}


@shares_builds
@pytest.mark.parametrize("language", scaffold.FILE_TO_EDIT)
def test_a_starter_passes_the_check_and_its_folder_stays_clean(lasting_arena, starter, language):
    folder = starter(language)
    before = sorted(folder.rglob("*"))
    report = lasting_arena("check", folder)
    assert all(game in report for game in GAMES)
    assert sorted(folder.rglob("*")) == before


@shares_builds
def test_all_six_play_a_tournament_with_no_faults(lasting_arena, starter):
    play(lasting_arena, "open", list(map(starter, PROGRAMS)), fetch=True)


@shares_builds
def test_those_that_fetch_play_in_the_sandbox_with_no_faults(lasting_arena, starter, require):
    """The others are built in the sandbox with the vendored ones."""
    require("bwrap")
    bots = [lasting_arena.folder / "copies" / language for language in VENDORING]
    for language, folder in zip(VENDORING, bots, strict=True):
        build_without_optimising(shutil.copytree(starter(language), folder))
    play(lasting_arena, "sandboxed", bots, "--sandbox", fetch=True)


@shares_builds
def test_a_line_edited_in_rust_compiles_the_bot_alone(lasting_arena, starter, tmp_path):
    folder = shutil.copytree(starter("rust"), tmp_path / "rust")
    archives = ArchiveStore(tmp_path / "archives")

    async def compiled():
        package = archives.add_folder(folder)
        async with Host(HostingSettings(), environment=lasting_arena.environment) as host:
            built = await host.build(package, lambda: archives.path(package))
        return re.findall(r"Compiling (\S+)", built.log)

    asyncio.run(compiled())
    with (folder / scaffold.FILE_TO_EDIT["rust"]).open("a") as source:
        source.write("// An edit.\n")
    assert asyncio.run(compiled()) == ["bot"]


def test_vendored_as_their_readmes_say_all_six_play_with_fetching_off(lasting_arena, require):
    """With an open game that has no worked example, so that this form is built and played too."""
    require("bwrap", *(program for programs in PROGRAMS.values() for program in programs))
    bots = [lasting_arena.folder / f"vendored {language}" for language in PROGRAMS]
    for language, folder in zip(PROGRAMS, bots, strict=True):
        lasting_arena("new", folder, "--language", language, "--game", "dragnet")
        build_without_optimising(folder)
        manifest = folder / "bot.toml"
        manifest.write_text(manifest.read_text().replace('games = ["dragnet"]', ""))
        if language in VENDORING:
            command, unwanted = VENDORING[language]
            assert command in (folder / "README.md").read_text()
            subprocess.run(command, shell=True, cwd=folder, check=True)
            if unwanted:
                manifest.write_text(re.sub(unwanted, "", manifest.read_text(), flags=re.MULTILINE))
    boards = [f"--game={board}" for board in [*GAMES, "dragnet:turns=10"]]
    play(lasting_arena, "vendored", bots, "--sandbox", *boards, fetch=False)
    # The Python SDK sends a listed option as its index.
    expected = {bot.name for bot in bots} - {"vendored python"}
    assert bots_that_sent_actions(lasting_arena.folder / "vendored") == expected


@shares_builds
def test_the_typescript_starter_may_decide_in_an_async_function(lasting_arena, starter, tmp_path):
    folder = shutil.copytree(starter("typescript"), tmp_path / "typescript")
    source, plain = folder / "src/bot.ts", "decide(decision: Decision): Answer {"
    waiting = "async decide(decision: Decision): Promise<Answer> {\n"
    waiting += "await new Promise((wake) => setTimeout(wake, 2));"
    assert plain in source.read_text()
    source.write_text(source.read_text().replace(plain, waiting))
    with (folder / "bot.toml").open("a") as manifest:
        manifest.write("concurrency = 8\n")
    lasting_arena("check", folder, "--game=connect-four", "--strict")
