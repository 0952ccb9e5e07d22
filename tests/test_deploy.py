"""The files in examples/deploy, with the real programs that read them where those run here."""

import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import tomllib
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import yaml
from playwright.sync_api import expect

from arena.config.competition import Competition
from arena.config.toml import parse_toml
from engine.errors import BadInput
from tests.support.browser import browser  # noqa: F401
from tests.support.command import wait_until
from tests.support.competition import MANIFEST, RANDOM, Service, make_certificate, tar
from tests.support.pages import ROOT

DEPLOY = ROOT / "examples/deploy"
CUP = 'games = ["connect-four"]\nworkers = 1\nladder.cap = 2\n'


def program(name):
    if not (found := shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")):
        pytest.skip(f"{name} is not installed")
    return found


def install_unit(name, home):
    """Copies it, with `home` as the user's, and returns its keys."""
    (home / "arena").symlink_to(Path(sys.executable).parents[1])
    text = (DEPLOY / name).read_text().replace("/home/arena", str(home))
    (home / name).write_text(text)
    return dict(re.findall(r"(?m)^(\w+)=(.*)", text))


@pytest.mark.parametrize("name", ["arena.service", "arena-node.service"])
def test_systemd_has_no_complaint_about_a_unit(tmp_path, name):
    keys = install_unit(name, tmp_path)
    verify = [program("systemd-analyze"), "verify", "--recursive-errors=no", tmp_path / name]
    done = subprocess.run(verify, capture_output=True, text=True)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")
    assert (keys["WantedBy"], keys["KillMode"]) == ("multi-user.target", "mixed")


def test_systemd_waits_for_longer_than_any_drain_time(tmp_path):
    minutes = int(install_unit("arena.service", tmp_path)["TimeoutStopSec"].removesuffix("min"))
    with pytest.raises(BadInput, match="drain_time"):
        parse_toml(f'{CUP}drain_time = "{minutes - 1}m"'.encode(), Competition, "cup.toml")


@pytest.mark.slow
def test_the_units_command_serves_and_builds_with_only_the_units_variables(tmp_path):
    keys, log = install_unit("arena.service", tmp_path), tmp_path / "log"
    (tmp_path / "cup.toml").write_text(f'{CUP}listen = "127.0.0.1:0"\nstarters = ["c"]')
    variables = dict([keys["Environment"].split("=", 1)], HOME=str(tmp_path))
    with log.open("w") as output:
        service = subprocess.Popen(
            shlex.split(keys["ExecStart"]),
            cwd=keys["WorkingDirectory"],
            env=variables,
            stderr=output,
        )
    try:
        wait_until(lambda: "on offer" in log.read_text() or service.poll() is not None)
    finally:
        service.terminate()
    assert (service.wait(), "Starters on offer: C." in log.read_text()) == (0, True)


@contextmanager
def nginx(folder, service, scheme):
    """Runs the shipped block, with only its ports and paths changed. Gives the site's address."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    block = (DEPLOY / "nginx.conf").read_text()
    for shipped, ours in {
        "listen 443": f"listen {address}",
        ":50052/": f":{urlsplit(service.web).port}/",
        "/home/arena": str(folder),
        "fullchain": "cert",
        "proxy_pass https": f"proxy_pass {scheme}",
    }.items():
        block = block.replace(shipped, ours)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    scratch = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
    alone = "daemon off; master_process off; pid nginx.pid; error_log stderr; events {}"
    (folder / "nginx.conf").write_text(f"{alone} http {{ access_log off; {scratch}\n{block} }}")
    with subprocess.Popen([program("nginx"), "-p", folder, "-c", "nginx.conf"]) as proxy:
        try:
            wait_until(lambda: (folder / "nginx.pid").exists() or proxy.poll() is not None)
            yield f"https://{address}/cup/"
        finally:
            proxy.terminate()


@pytest.mark.slow
@pytest.mark.xdist_group("deploy")
@pytest.mark.parametrize("scheme", ["https", "http"])
def test_a_team_signs_in_and_sends_a_large_bot_through_nginx(tmp_path, browser, scheme):  # noqa: F811
    make_certificate(tmp_path / "tls")
    tls = 'tls = { certificate = "tls/cert.pem", key = "tls/key.pem" }' if scheme == "https" else ""
    large = tar({"bot.toml": MANIFEST, "bot.py": RANDOM, "weights": "0" * (2 << 20)})
    with (
        Service(tmp_path, CUP + tls) as service,
        nginx(tmp_path, service, scheme) as site,
        browser.new_context(ignore_https_errors=True) as context,
    ):
        page, team = context.new_page(), service.team()
        page.goto(site + "team")
        page.get_by_label("Token").fill(team.token)
        page.keyboard.press("Enter")
        expect(page.locator("h1")).to_have_text(team.name, timeout=60_000)
        (cookie,) = context.cookies()
        assert (page.url, cookie["path"], cookie["secure"]) == (site + "team", "/cup", True)
        upload = {"name": "bot.tar", "mimeType": "application/x-tar", "buffer": large}
        page.get_by_label("Your bot").set_input_files(upload)
        page.get_by_role("button", name="Send").click()
        expect(page.locator("h1")).to_contain_text("passed", timeout=60_000)


def test_the_dockerfile_copies_all_that_a_wheel_is_built_from():
    lines = re.findall(r"(?m)^COPY (.*) \S+$", (DEPLOY / "Dockerfile").read_text())
    copied = set(" ".join(lines).split())
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    packages = project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    needed = {Path(path).parts[0] for path in [*packages, project["project"]["readme"]]}
    assert copied == needed | {"pyproject.toml", "constraints.txt"}


def test_the_kuberay_file_names_the_ray_that_the_image_has_and_asks_for_a_token():
    spec = yaml.safe_load((DEPLOY / "kuberay.yaml").read_text())["spec"]
    assert (spec["rayVersion"], spec["authOptions"]) == (version("ray"), {"mode": "token"})
    for group in spec["headGroupSpec"], *spec["workerGroupSpecs"]:
        (container,) = group["template"]["spec"]["containers"]
        assert {"name": "RAY_worker_niceness", "value": "0"} in container["env"]
