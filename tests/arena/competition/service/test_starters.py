"""The service offers the starters that it can build, and names the Python packages of its bots."""

import os
import re
from typing import get_args

import pytest

from arena.config.competition import Language
from arena.devtools import scaffold
from tests.support.command import wait_until
from tests.support.competition import RANDOM, Service, bot
from tests.support.pages import code_blocks
from tests.support.web import Visitor
from tests.support.wheels import make_wheel, only_from

FILE = """\
games = ["connect-four"]
workers = 1
ladder.cap = 2
starters = ["python", "go", "c"]
"""


def break_programs(folder, monkeypatch, *names):
    (programs := folder / "bin").mkdir()
    for name in names:
        (programs / name).write_text(f"#!/bin/sh\necho {name} is broken; exit 1\n")
        (programs / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{programs}:{os.environ['PATH']}")


def offered(service, path):
    wait_until(lambda: "Starters on offer" in service.log)
    return re.findall(r"starters/connect-four/(\w+).zip", Visitor(service.web).get(path).text)


def test_a_competition_file_may_name_every_language_that_has_a_starter():
    assert set(get_args(Language)) == set(scaffold.STARTERS[scaffold.LINES])


@pytest.mark.slow
def test_teams_get_only_starters_that_work_and_the_organisers_packages(tmp_path, monkeypatch):
    break_programs(tmp_path, monkeypatch, "go")
    make_wheel(tmp_path / "wheels", "torch", version="2.8.0")
    for name, value in only_from(tmp_path / "wheels").items():
        monkeypatch.setenv(name, value)
    (packages,) = (block for block in code_blocks("server.md", "toml") if "packages" in block)
    with Service(tmp_path, FILE + packages) as service:
        assert offered(service, "") == offered(service, "games/connect-four") == ["python", "c"]
        assert re.search(r"(?s)The Go starter is not offered.*go is broken", service.log)
        visitor, team = Visitor(service.web), service.team()
        assert visitor.get("starters/connect-four/go.zip").status_code == 404
        assert team.submit(visitor.get("starters/connect-four/c.zip").content).passed

        assert "can import torch 2.8.0" in visitor.text("games/connect-four")
        assert re.search("Python bots can import: .*torch 2.8.0", team.arena("status").stdout)
        assert team.submit(bot(f"import torch\n{RANDOM}")).passed


@pytest.mark.slow
def test_without_grpc_for_cpp_teams_get_the_starter_that_needs_none(tmp_path, monkeypatch):
    break_programs(tmp_path, monkeypatch, "pkg-config")
    file = FILE.replace('"python", "go", "c"', '"cpp"') + "hosting = {fetch=true, sandbox=false}"
    with Service(tmp_path, file) as service:
        assert offered(service, "") == ["cpp"]
        starter = Visitor(service.web).get("starters/connect-four/cpp.zip").content
        assert service.team().submit(starter).passed
