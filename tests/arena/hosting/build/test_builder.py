"""Each version is built once on a node, apart from its author's folder and from other versions."""

import asyncio
import os

import pytest

from arena.config.hosting import HostingSettings
from arena.hosting.build.builder import BuildFailed
from arena.hosting.host import Host
from engine.referee.process import HostError
from tests.support.wheels import make_wheel, only_from

pytestmark = pytest.mark.anyio
both_ways = pytest.mark.parametrize("mode", ["watch", "sandbox-watch"])
MAKEFILE = "all: a.out b.out\n%.out: %.txt\n\tcp $< $@\n"


def shell(script):
    return ["sh", "-c", script]


async def failure(bench, host, package):
    with pytest.raises(BuildFailed) as caught:
        await bench.build(host, package)
    return caught.value


async def test_workers_that_want_one_version_at_once_build_it_once(bench):
    package, asked = bench.pack(build=shell("echo built; touch made")), []

    def archive():
        asked.append(True)
        return bench.archives.path(package)

    hosts = [await bench.host() for _ in range(2)]
    builds = await asyncio.gather(*(host.build(package, archive) for host in hosts * 2))
    assert len(asked) == 1
    assert all(built.log.endswith("built\n") for built in builds)
    assert (builds[0].folder / "made").exists()
    assert os.listdir(bench.last_folder) == ["bot.toml"]


async def test_an_edit_rebuilds_only_what_changed_and_spares_the_old_version(bench):
    bench.need("make")
    host = await bench.host()

    def version(files):
        files |= {"Makefile": MAKEFILE, "b.txt": "b"}
        return bench.pack(files, build=["make"], run=shell("cat *.out *.txt"))

    old, new = version({"a.txt": "1", "gone.txt": "!"}), version({"a.txt": "2"})
    assert "cp b.txt" in (await bench.build(host, old)).log
    log = (await bench.build(host, new)).log
    assert "cp a.txt" in log
    assert "cp b.txt" not in log
    assert [await bench.output(host, bot) for bot in (old, new)] == ["1b1b!", "2b2b"]


@both_ways
@pytest.mark.parametrize("share_cache", [True, False])
async def test_a_home_lasts_between_steps_and_only_trusted_bots_of_one_name_share_it(
    bench, mode, share_cache
):
    visits = "xx" if share_cache and "sandbox" not in mode else "x"
    host = await bench.host(mode, share_cache=share_cache, fetch=True)
    steps = {"fetch": shell('printf x >> "$HOME/visits"'), "build": shell('cat "$HOME/visits"')}
    for edit in "12":
        built = await bench.build(host, bench.pack({"edit": edit}, **steps))
    assert built.log.splitlines()[-1] == visits


async def test_a_failed_build_shows_the_compilers_message(bench):
    package = bench.pack(build=shell("echo 'main.c:3: error' >&2; exit 2"))
    error = await failure(bench, await bench.host(), package)
    assert error.reason.endswith("exited with status 2")
    assert error.log.endswith("\nmain.c:3: error\n")


@both_ways
async def test_a_missing_toolchain_is_named(bench, mode):
    error = await failure(bench, await bench.host(mode), bench.pack(build=["cobolc", "main"]))
    assert '"cobolc": it is not installed' in error.reason


async def test_a_build_that_takes_too_long_is_ended(bench):
    package = bench.pack(build=[*shell("sleep 120; :"), bench.mark])
    error = await failure(bench, await bench.host(build_time="200ms"), package)
    assert "went over the 200 ms" in error.reason
    assert not bench.survivors()


async def test_a_build_that_was_cut_short_leaves_nothing_to_be_taken_as_fresh(bench):
    host, signal = await bench.host(), bench.folder / "started"
    script = f"[ -e half ] && exit 1; touch half; [ -e {signal} ] || (touch {signal}; sleep 120)"
    package = bench.pack(build=shell(script))
    first = asyncio.create_task(bench.build(host, package))
    await bench.until(signal.exists)
    first.cancel()
    await asyncio.wait([first])
    assert (await bench.build(host, package)).folder.exists()


@both_ways
async def test_requirements_are_installed_for_that_bot_alone(bench, mode):
    make_wheel(bench.folder / "wheels", "extra")
    bench.environment |= only_from(bench.folder / "wheels")
    host = await bench.host(mode, fetch=True)
    source = "import bots, importlib.util; print(bool(importlib.util.find_spec('extra')))"
    assert (
        await bench.output(host, bench.pack({"bot.py": source}, requirements=["extra"])) == "True"
    )
    edited = bench.pack({"bot.py": source + " "}, requirements=["extra"])
    # In the sandbox, no build starts from an earlier one.
    assert ("pip" in (await bench.build(host, edited)).log) == mode.startswith("sandbox")
    assert await bench.output(host, edited) == "True"
    assert await bench.output(host, bench.pack({"bot.py": source}, build=["true"])) == "False"


async def test_without_fetching_requirements_must_be_there_already(bench):
    host = await bench.host(fetch=False)
    assert await bench.output(host, bench.pack({"bot.py": ""}, requirements=["protobuf"])) == ""
    error = await failure(bench, host, bench.pack(requirements=["extra"]))
    assert "Fetching is off" in error.reason


@both_ways
async def test_a_build_gets_the_settings_for_mirrors_and_no_others(bench, mode):
    home = bench.folder / "home"
    home.mkdir()
    (home / ".npmrc").write_text("npm ")
    (home / ".netrc").write_text("hush")
    bench.environment |= {"HOME": str(home), "GOPROXY": "go", "NAMED": "named", "SECRET": "hush"}
    host = await bench.host(mode, fetch=True, fetch_variables=["NAMED"])
    script = 'cat "$HOME"/.n*; echo $GOPROXY $NAMED $SECRET'
    built = await bench.build(host, bench.pack(fetch=shell(script)))
    assert built.log.splitlines()[-1] == "npm go named"


async def test_the_cache_drops_what_was_used_longest_ago_and_builds_it_again(bench):
    host = await bench.host(cache="250K")
    packages = [bench.pack({"data": n * 100_000}, run=["head", "-c1", "data"]) for n in "123"]
    oldest, older = [await bench.build(host, package) for package in packages[:2]]
    for age, built in enumerate((oldest, older)):
        os.utime(built.entry, (age, age))
    await bench.build(host, packages[2])
    assert (oldest.folder.exists(), older.folder.exists()) == (False, True)
    process = await host.launch(oldest, packages[0], host.address, "token")
    await process.wait()
    assert process.log_tail() == "1"


async def test_a_cache_that_cannot_be_written_is_our_failure(bench):
    bench.cache.write_text("")
    with pytest.raises(HostError, match="ARENA_CACHE"):
        await bench.build(await bench.host(), bench.pack())


async def test_without_the_sandbox_each_host_starts_from_the_version_as_it_was_built(bench):
    script = "cat made notes; echo more >> made; echo more >> notes"
    package = bench.pack(
        {"notes": "notes "}, build=shell("printf 'made ' > made"), run=shell(script)
    )
    for _ in range(2):
        async with Host(HostingSettings(), environment=bench.environment) as host:
            assert await bench.output(host, package) == "made notes"
        assert not [file for file in bench.cache.rglob("notes") if "more" in file.read_text()]
