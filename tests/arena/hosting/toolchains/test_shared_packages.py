"""The organiser's Python packages reach every bot, in the same versions on every machine."""

import pytest

from arena.config.hosting import HostingSettings
from arena.config.settings import RunSettings
from arena.config.toml import parse_toml
from arena.hosting.host import with_exact_packages
from arena.hosting.process.fork import client as fork_client
from arena.store.settings import save_or_check_settings, stored_worker_settings
from arena.store.writer import write
from engine.errors import ArenaError, BadInput
from tests.support.wheels import make_wheel, only_from

pytestmark = pytest.mark.anyio

LISTED = HostingSettings(packages=["Flame"])


@pytest.fixture(autouse=True)
def wheels(tmp_path, monkeypatch):
    make_wheel(folder := tmp_path / "wheels", "flame", needs=["spark"])
    make_wheel(folder, "spark")
    for name, value in (only_from(folder) | {"ARENA_CACHE": str(tmp_path / "cache")}).items():
        monkeypatch.setenv(name, value)
    return folder


@pytest.mark.slow
async def test_bots_that_may_not_fetch_import_them_and_cannot_change_them(bench, monkeypatch):
    source = """
        import flame, os, spark, sys
        print("grpc" in sys.modules, spark.version, os.access(flame.__file__, os.W_OK))
    """
    host = await bench.host("sandbox-watch", packages=["Flame"], fetch=False)
    asking = bench.pack({"bot.py": source}, requirements=["flame"])
    assert await bench.output(host, asking) == "False 1 False"
    monkeypatch.setattr(fork_client, "ORDINARY_STARTS", 0)
    assert await bench.output(host, bench.pack({"bot.py": source})) == "True 1 False"
    unsandboxed = await bench.host(packages=["Flame"])
    assert await bench.output(unsandboxed, "import spark; print(spark.version)") == "1"


@pytest.mark.slow
async def test_a_new_release_reaches_neither_this_machine_nor_a_node_that_joins(bench, wheels):
    exact = with_exact_packages(LISTED)
    make_wheel(wheels, "spark", version="2")
    assert with_exact_packages(LISTED).packages == exact.packages == ("flame==1", "spark==1")
    bench.environment["ARENA_CACHE"] = str(bench.folder / "the node's cache")
    node = await bench.host(packages=exact.packages)
    assert await bench.output(node, "import spark; print(spark.version)") == "1"


@pytest.mark.slow
def test_results_keep_the_versions_but_never_make_a_reader_install_them(
    tmp_path, monkeypatch, caplog
):
    with write(tmp_path / "results") as store:
        for_workers = save_or_check_settings(store, RunSettings(hosting=LISTED), [])
        assert for_workers.hosting.packages == ("flame==1", "spark==1")
        assert stored_worker_settings(store).hosting.packages == ("flame==1", "spark==1")
        monkeypatch.setenv("ARENA_CACHE", str(tmp_path / "the reader's cache"))
        assert stored_worker_settings(store).hosting.packages == ()
    assert "pip install flame==1 spark==1" in caplog.text


def test_a_package_that_does_not_exist_is_named():
    with pytest.raises(ArenaError, match=r"(?s)\[hosting\] packages: pip could not .* flmae"):
        with_exact_packages(HostingSettings(packages=["flmae"]))


@pytest.mark.parametrize(
    "text", ["", "a b", "a=1", "--pre", "./a", "a.whl", "a @ https://example.org/a.zip"]
)
def test_only_names_and_versions_may_be_listed(text):
    with pytest.raises(BadInput, match="Write one name"):
        parse_toml(f'packages = ["{text}"]'.encode(), HostingSettings, "cup.toml")
