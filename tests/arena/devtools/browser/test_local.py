"""Who can reach the match that `arena match --web` serves."""

import signal
import stat
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import requests

from tests.support.command import arena, wait_until
from tests.support.playing import web_match


def test_only_the_user_who_has_the_address_can_read_or_move(tmp_path):
    opened, browser = tmp_path / "opened", tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\necho "$@" > {opened}.new\nmv {opened}.new {opened}\n')
    browser.chmod(0o700)
    with web_match("higgins", "human", browser=str(browser)) as match, requests.Session() as http:
        http.trust_env = False
        site, secret, _ = match.address.rsplit("/", 2)
        sockets = psutil.Process(match.pid).net_connections()
        assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}

        wait_until(opened.exists)
        assert secret not in opened.read_text()
        file = Path(urlsplit(opened.read_text().strip()).path)
        assert match.address in file.read_text()
        assert stat.S_IMODE(file.parent.stat().st_mode) == 0o700

        wait_until(lambda: http.get(match.address + "state").json().get("choice"))
        before = http.get(match.address + "state")
        assert "Access-Control-Allow-Origin" not in before.headers
        assert "frame-ancestors 'none'" in before.headers["Content-Security-Policy"]
        move = {"step": before.json()["step"], "choices": "0"}
        for wrong in ("", "/", f"/{secret[:-1]}/", f"/{'0' * 32}/", "/é/"):
            for part in ("", "/state", "state", "picture.js"):
                assert http.get(site + (wrong or "/") + part).status_code == 404
            assert http.post(f"{site}{wrong or '/'}move", move).status_code == 404
        assert http.post(match.address + "move", move | {"choices": "-1"}).status_code == 400
        assert http.get(match.address + "state").json() == before.json()
        assert http.post(match.address + "move", move).status_code == 204

        match.send_signal(signal.SIGINT)
        assert "Traceback" not in match.stderr.read()
        match.wait()
    assert not file.exists()


def test_the_flag_needs_a_person():
    assert "needs a human seat" in arena("match", "higgins", "random", "--web", status=2).stderr
