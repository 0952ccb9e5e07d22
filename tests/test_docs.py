"""The README and the docs say what is so."""

import re
import shlex

import pytest
from typer.main import get_command

from arena.cli import app
from arena.config.toml import parse_toml, read_toml
from arena.config.tournament import Tournament
from bots.simulate import play
from tests.support.command import arena
from tests.support.pages import ROOT, code_blocks

RULES = sorted(ROOT.glob("engine/games/*/rules.md"))
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")), *RULES]


def readmes_commands(heading):
    section = (ROOT / "README.md").read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    commands = re.findall(r"^arena .*?(?= +#|$)", section, re.MULTILINE)
    assert commands
    return commands


def test_the_readmes_first_bot_plays(tmp_path):
    (code,) = code_blocks(ROOT / "README.md", "python")
    assert len(code.splitlines()) <= 10
    (tmp_path / "my_bot.py").write_text(code)
    assert "Passed" in arena("check", "my_bot.py", "--game", "higgins", cwd=tmp_path).stdout


@pytest.mark.slow
def test_the_readmes_first_bot_wins_most_matches_against_random():
    (code,) = code_blocks(ROOT / "README.md", "python")
    exec(code, module := {"__name__": "my_bot"})
    as_inspector = [play("higgins", [module["Mine"], "random"], n).ranks[0] for n in range(60)]
    as_robbers = [play("higgins", ["random", module["Mine"]], n).ranks[1] for n in range(60)]
    assert (as_inspector + as_robbers).count(1) > 0.6 * 120


@pytest.mark.slow
def test_the_readmes_commands_for_a_bot_run(tmp_path):
    (code,) = code_blocks(ROOT / "README.md", "python")
    (tmp_path / "my_bot.py").write_text(code)
    for command in readmes_commands("Bring a bot"):
        arena(*shlex.split(command)[1:], cwd=tmp_path)
    assert "my_bot" in arena("leaderboard", cwd=tmp_path).stdout
    assert (tmp_path / "rusty/bot.toml").exists()


@pytest.mark.parametrize(
    ("heading", "guide"),
    [
        ("Bring a game", "program-games.md"),
        ("Host a competition", "run-a-course.md"),
        ("Add machines", "cluster.md"),
    ],
)
def test_the_readmes_other_commands_are_those_of_a_guide_that_a_test_follows(heading, guide):
    text = (ROOT / "docs" / guide).read_text()
    assert [command for command in readmes_commands(heading) if command not in text] == []


def test_the_readmes_table_lists_every_page():
    table = (ROOT / "README.md").read_text().partition("\n## Docs\n")[2]
    listed = {ROOT / target for target in re.findall(r"\]\(([^)#]+)", table)}
    assert set(PAGES) - listed == {ROOT / "README.md"}


def test_no_rules_are_a_symbolic_link_which_git_on_windows_would_check_out_as_a_path():
    assert RULES
    assert [page for page in RULES if page.is_symlink()] == []


def test_the_tournament_files_of_the_docs_are_valid_and_every_key_is_described():
    page = ROOT / "docs/tournaments.md"
    assert parse_toml(code_blocks(page, "toml")[0].encode(), Tournament, "docs").matches == 2000
    assert read_toml(ROOT / "examples/tournament.toml", Tournament).games
    assert [
        key for key in Tournament.model_fields if not re.search(rf"`\[?{key}\]?`", page.read_text())
    ] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_somewhere(page):
    broken = []
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        headings = re.findall("^#+ (.*)", path.read_text(), re.MULTILINE) if anchor else []
        anchors = {
            re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
        }
        if not path.exists() or (anchor and anchor not in anchors):
            broken.append(f"{target}#{anchor}")
    assert broken == []


def test_every_command_and_flag_that_the_docs_show_exists():
    shown = [
        shlex.split(found, comments=True)
        for page in PAGES
        for block in code_blocks(page, "sh")
        for found in re.findall(r"(?:^|/bin/|\$\()arena ([^\n|>&)\\]*)", block, re.MULTILINE)
    ]
    assert len(shown) > 20
    for words in shown:
        command = get_command(app)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        flags = {flag for param in command.params for flag in [*param.opts, *param.secondary_opts]}
        assert {word for word in words if word.startswith("--")} <= flags | {"--help"}, words
