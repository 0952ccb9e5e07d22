"""Drives the system's Firefox over WebDriver BiDi. Playwright needs a newer one than Debian's."""

import json
import os
import shutil
import subprocess
from contextlib import contextmanager
from itertools import count

import pytest
from websockets.sync.client import connect

from tests.support.command import wait_until

# It can look up no host, and its own services are off, so it talks only to loopback.
_PREFERENCES = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "dom.ipc.processPrelaunch.enabled": False,
}


class FirefoxTab:
    def __init__(self, socket):
        self.errors = []
        self._socket, self._ids = socket, count()
        self._ask("session.new", capabilities={})
        self._context = self._ask("browsingContext.create", type="tab")["context"]
        self._ask("session.subscribe", events=["log.entryAdded"], contexts=[self._context])

    def open(self, url):
        self._ask("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def wait_for(self, selector, then="found"):
        """Waits for an element of a loaded page, and then runs a script in which it is `found`."""
        script = f"""{{
            const found = document.querySelector({json.dumps(selector)});
            if (!found || document.readyState != "complete") throw "not yet";
            {then}
        }}"""

        def run():
            target = {"context": self._context}
            options = {"expression": script, "target": target, "awaitPromise": False}
            return self._ask("script.evaluate", may_fail=True, **options).get("result")

        return wait_until(run, 100)

    def choose_file(self, selector, path):
        element = {"sharedId": self.wait_for(selector)["sharedId"]}
        self._ask("input.setFiles", context=self._context, element=element, files=[str(path)])

    def _ask(self, method, may_fail=False, **params):
        id = next(self._ids)
        self._socket.send(json.dumps({"id": id, "method": method, "params": params}))
        while (message := json.loads(self._socket.recv(100))).get("id") != id:
            if message["params"]["level"] == "error":
                self.errors.append(message["params"]["text"])
        assert may_fail or "result" in message, message
        return message.get("result", {})


@contextmanager
def firefox_tab(profile):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if program is None:
        pytest.skip("Firefox is not installed")
    profile.mkdir()
    lines = (f"user_pref({json.dumps(k)}, {json.dumps(v)});\n" for k, v in _PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines))
    command = [program, "--headless", "--profile", profile, "--remote-debugging-port=0"]
    with subprocess.Popen(command, env=os.environ | {"HOME": str(profile)}) as firefox:
        try:
            announced = profile / "WebDriverBiDiServer.json"
            port = json.loads(wait_until(lambda: announced.exists() and announced.read_text()))
            with connect(f"ws://127.0.0.1:{port['ws_port']}/session", proxy=None) as socket:
                yield FirefoxTab(socket)
        finally:
            firefox.kill()
