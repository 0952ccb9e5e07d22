"""The docs are enough for a client that shares no code with ours."""

import json
import os
import subprocess
import threading

import pytest

from arena.devtools.scaffold import default_game
from tests.support.competition import MANIFEST, RANDOM, Service
from tests.support.pages import code_blocks

pytestmark = [pytest.mark.slow, pytest.mark.timeout(300)]


def messages(lines):
    """grpcurl prints each message as indented JSON."""
    text = ""
    for line in lines:
        text += line
        if line.rstrip() in ("}", "{}"):
            yield json.loads(text)
            text = ""


def test_grpcurl_completes_a_match_by_reflection_alone(arena, require):
    require("grpcurl")
    game = default_game().id
    with arena.start("match", game, "external", "random", stderr=subprocess.STDOUT) as match:
        try:
            found = {}
            for line in match.stdout:
                name, _, value = line.strip().partition("=")
                found[name] = value
                if {"ARENA_ADDRESS", "ARENA_TOKEN"} <= found.keys():
                    break
            command = ["grpcurl", "-plaintext", "-d", "@"]
            command += ["-H", f"authorization: Bearer {found['ARENA_TOKEN']}"]
            command += [found["ARENA_ADDRESS"], "copsarena.v1.Referee/Play"]
            threading.Thread(target=match.stdout.read).start()  # Lest its story fill the pipe.
            ended = play(command)
            assert match.wait() == 0
        finally:
            match.kill()
    assert len(ended) == 1
    assert ended[0]["rank"] >= 1
    assert "fault" not in ended[0]


def play(command):
    ended = []
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as bot:
        print('{"hello": {}}', file=bot.stdin, flush=True)
        for message in messages(bot.stdout):
            if answers := [{"id": d["id"], "choices": [0]} for d in message.get("decisions", [])]:
                print(json.dumps({"answers": {"answers": answers}}), file=bot.stdin, flush=True)
            if ended := message.get("ended", []):
                break
    assert bot.returncode == 0
    return ended


def test_grpcurl_submits_a_bot_as_the_page_on_competing_says(tmp_path, require):
    require("grpcurl")
    (script,) = (block for block in code_blocks("competing.md", "sh") if "grpcurl" in block)
    (folder := tmp_path / "my-bot").mkdir()
    (folder / "bot.toml").write_text(MANIFEST)
    (folder / "bot.py").write_text(RANDOM)
    with Service(tmp_path, 'games = ["abcs"]\nworkers = 1\ndrain_time = 0') as service:
        variables = {"ARENA_TOKEN": service.team().token, "ARENA_SERVER": service.address}
        said = subprocess.check_output(
            ["bash", "-ec", script.replace("grpcurl", "grpcurl -plaintext")],
            cwd=tmp_path,
            env=os.environ | variables,
            text=True,
        )
    *_, last = messages(said.splitlines())
    assert last["verdict"]["passed"]
