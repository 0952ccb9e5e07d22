"""`arena doctor` finds what would stop a competition, and says how to fix it."""

import re
import shutil
import socket
import subprocess
from types import SimpleNamespace

import psutil
import pytest

from arena.competition.service import doctor
from tests.support.command import arena
from tests.support.competition import make_certificate
from tests.support.pages import code_blocks

TLS = 'tls = { certificate = "tls/cert.pem", key = "tls/key.pem" }'


@pytest.fixture
def examine(tmp_path):
    """Returns the findings by their subjects, each as "VERDICT text"."""

    def run(*lines, status, starters="[]", listen="127.0.0.1:0", env=None):
        head = ['games = ["abcs"]', 'out = "cup"', f'listen = "{listen}"', f"starters = {starters}"]
        (tmp_path / "cup.toml").write_text("\n".join([*head, *lines]))
        said = arena("doctor", "cup.toml", cwd=tmp_path, status=status, env=env).stdout
        found = re.findall(r"(?m)^(\w+) +([\w +]+): (.*(?:\n .*)*)", said)
        return {subject: f"{verdict} {text}" for verdict, subject, text in found}

    return run


def test_a_machine_with_the_guides_certificate_passes_and_gets_no_folder(examine, tmp_path):
    (make,) = (block for block in code_blocks("server.md", "sh") if "openssl" in block)
    subprocess.run(make, shell=True, cwd=tmp_path, check=True, capture_output=True)
    (tls,) = (block for block in code_blocks("server.md", "toml") if "[tls]" in block)
    found = examine(tls.partition("\n")[2], starters='["python"]', status=0)
    assert found["TLS"].startswith("ok The certificate is for cup.example.org, until")
    assert found["Python starter"] == "ok It builds and plays, with the protocol grpc."
    assert "numpy" in found["Python"]
    assert not (tmp_path / "cup").exists()


def test_every_failure_is_listed_in_one_run_with_its_fix(examine, tmp_path):
    (tmp_path / "cup").write_text("a file in the folder's place")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        listen = f"127.0.0.1:{taken.getsockname()[1]}"
        lines = TLS, "hosting = { cgroups = false }"
        found = examine(*lines, listen=listen, env={"PATH": tmp_path}, status=1)
    for subject, pattern in {
        "Sandbox": "FAILED .*`apt install bubblewrap`",
        "Cgroups": "warning .* Remove cgroups = false",
        "Disk": "FAILED Cannot write in .* Make it a folder",
        "TLS": "FAILED .* Cannot read .* Name PEM files",
        "Ports": "FAILED .* already in use. Name another with `listen`",
        "Starters": "warning They are tried once",
    }.items():
        assert re.match(pattern, found[subject]), found[subject]


def test_a_starter_without_its_toolchain_says_what_to_install(examine, tmp_path):
    found = examine("hosting.sandbox = false", starters='["go"]', env={"PATH": tmp_path}, status=1)
    assert re.match(r'(?s)FAILED .*start "go".* needs Go 1.21 .* `starters`', found["Go starter"])
    assert found["Sandbox"].startswith("warning It is off")


def test_a_certificate_near_its_end_is_a_warning_and_past_it_a_failure(
    examine, tmp_path, monkeypatch
):
    make_certificate(tmp_path / "tls")
    assert re.match("warning .* Renew it", examine(TLS, status=0)["TLS"])
    later = doctor.datetime.now(doctor.UTC) + doctor.timedelta(days=3)
    monkeypatch.setattr(doctor, "datetime", SimpleNamespace(now=lambda _: later))
    assert examine(TLS, status=1)["TLS"].startswith("FAILED The certificate expired")


def test_a_network_disk_and_a_full_one_fail(examine, tmp_path, monkeypatch):
    mounts = [SimpleNamespace(mountpoint=str(tmp_path), fstype="nfs4")]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=32 << 20))
    found = examine(status=1)
    assert re.match(r"FAILED .* network disk \(nfs4\)", found["Disk"])
    assert re.match("FAILED .* is full", found["Build cache"])
