"""What a bot finds when it starts."""

import json
import pkgutil
import sys
import sysconfig
import venv
from dataclasses import replace
from pathlib import Path

import pytest

import bots
from engine.errors import ArenaError, BadInput

pytestmark = pytest.mark.anyio
both_ways = pytest.mark.parametrize("mode", ["watch", "sandbox-watch"])


@both_ways
async def test_a_bot_gets_its_parameters_and_none_of_the_organisers_variables(bench, mode):
    bench.environment |= {"SECRET": "hush", "PIP_INDEX_URL": "hush", "PYTHONPATH": "hush"}
    source = """
        import json, os, sys
        assert sys.stdin.read() == "" and sorted(os.listdir("/dev/fd")) == list("0123")
        print(json.dumps(dict(os.environ)))
    """
    params = {"depth": "it's $3"}
    package = replace(bench.pack({"bot.py": source}), params=params)
    seen = json.loads(await bench.output(await bench.host(mode), package))
    assert "hush" not in str(seen)
    assert seen["HOME"] != bench.environment["HOME"]
    assert seen["ARENA_ADDRESS"].startswith("unix:/")
    assert seen["ARENA_PARAM_DEPTH"] == "it's $3"
    assert (seen["ARENA_TOKEN"], seen["OMP_NUM_THREADS"]) == ("token", "1")


@both_ways
async def test_each_process_has_a_fresh_home_and_the_same_hashes(bench, mode):
    source = """
        import pathlib
        (pathlib.Path.home() / "diary").touch(exist_ok=False)
        print(hash("text"))
    """
    host = await bench.host(mode)
    assert await bench.output(host, source) == await bench.output(host, source)


@both_ways
async def test_an_authors_own_modules_do_not_break_the_sdk(bench, mode):
    source = """
        import arena, engine, bots.sdk.client
        from bots import Bot
        from random import Random
        print(arena.MINE, engine.MINE)
    """
    files = dict.fromkeys(["arena.py", "engine.py", "bots.py", "copsarena.py"], "MINE = 1")
    package = bench.pack(files | {"random.py": source}, run=["python", "random.py"])
    assert await bench.output(await bench.host(mode), package) == "1 1"


async def test_the_sandbox_has_every_part_of_the_bots_package(bench):
    parts = [module.name for module in pkgutil.iter_modules(bots.__path__)]
    source = f"""
        from importlib.util import find_spec
        from bots.learn import Encoder
        print([part for part in {parts} if not find_spec("bots." + part)], Encoder("dice").size > 0)
    """
    assert await bench.output(await bench.host("sandbox-watch"), source) == "[] True"


@both_ways
async def test_the_organiser_can_supply_an_environment(bench, mode):
    folder = bench.folder / "organiser's env"
    venv.create(folder, symlinks=True)
    with pytest.raises(ArenaError, match="grpcio and protobuf"):
        await bench.host(mode, python=folder)
    packages, ours = next(folder.glob("lib/*/site-packages")), Path(sysconfig.get_path("purelib"))
    for name in ("grpc", "google", "typing_extensions.py"):
        (packages / name).symlink_to(ours / name)
    (packages / "supplied.py").write_text("")
    host = await bench.host(mode, python=folder, read_only=[ours])
    source = "import sys, supplied, bots.sdk.client, engine.errors; print(sys.prefix)"
    assert await bench.output(host, source) == str(folder) != sys.prefix


async def test_an_environment_that_is_not_there_is_bad_input(bench):
    with pytest.raises(BadInput, match="there is no Python at"):
        await bench.host(python=bench.folder)


async def test_slow_imports_that_the_sdk_does_not_need_are_made_only_when_a_bot_uses_them(bench):
    source = """
        import sys, grpc, bots.sdk.client
        grpc.insecure_channel("unix:unused").close()
        slow = "asyncio", ".aio", "python_message"
        print([name for name in sys.modules if name.endswith(slow)])
        async def use_grpc():
            await grpc.aio.insecure_channel("unix:unused").close()
        import asyncio
        asyncio.run(use_grpc())
        print(type(asyncio) is type(grpc.aio) is type(sys))
    """
    assert (await bench.output(await bench.host(), source)).split() == ["[]", "True"]
