"""A bench on which tests write small bots and run them through a real Host."""

import asyncio
import json
import os
import secrets
import shutil
import textwrap
from contextlib import AsyncExitStack
from itertools import count

import psutil
import pytest

from arena.config.hosting import HostingSettings
from arena.hosting.host import Host, check_sandbox
from arena.packages.archive import ArchiveStore
from engine.errors import ArenaError

MODES = {
    "cgroups": {},
    "watch": {"cgroups": False},
    "sandbox-cgroups": {"sandbox": True},
    "sandbox-watch": {"sandbox": True, "cgroups": False},
}


def lacking(reason):
    """CI has everything, and must not skip."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


class Bench:
    def __init__(self, folder, stack):
        self.folder = folder
        self.archives = ArchiveStore(folder / "archives")
        self.cache = folder / "cache"
        self.environment = os.environ | {"ARENA_CACHE": str(self.cache)}
        self.mark = f"mark{secrets.token_hex(8)}"
        """For a bot to put in its arguments, by which its survivors are found."""
        self._stack = stack
        self._numbers = count()

    async def host(self, mode="watch", *, echo=False, share_cache=True, **settings):
        hosting = HostingSettings(**MODES[mode], **settings)
        try:
            check_sandbox(hosting)
        except ArenaError as error:
            lacking(str(error))
        host = Host(hosting, environment=self.environment, echo=echo, share_cache=share_cache)
        await self._stack.enter_async_context(host)
        if mode.endswith("cgroups") and host.enforcement != "cgroups":
            lacking("this user can make no cgroups")
        return host

    def need(self, program):
        if not shutil.which(program):
            lacking(f"{program} is not installed")

    def pack(self, files=None, **manifest):
        folder = self.folder / f"the author's böt {next(self._numbers)}"
        manifest = {"name": "alice", "run": ["python", "bot.py", self.mark]} | manifest
        toml = "".join(f"{key} = {json.dumps(value)}\n" for key, value in manifest.items())
        for name, text in {"bot.toml": toml, **(files or {})}.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(textwrap.dedent(text))
        self.last_folder = folder
        return self.archives.add_folder(folder)

    async def build(self, host, package):
        return await host.build(package, lambda: self.archives.path(package))

    async def launch(self, host, package):
        if isinstance(package, str):
            package = self.pack({"bot.py": package})
        return await host.launch(await self.build(host, package), package, host.address, "token")

    async def output(self, host, package):
        """Of a bot that must end well."""
        process = await self.launch(host, package)
        assert (await process.wait()).reason == "exited with status 0", process.log_tail()
        return process.log_tail().strip()

    async def ready(self, host, package):
        process = await self.launch(host, package)
        await self.until(lambda: "ready" in process.log_tail() or process.ended.done())
        assert "ready" in process.log_tail(), process.log_tail()
        return process

    async def until(self, condition):
        async with asyncio.timeout(60):
            while not condition():
                await asyncio.sleep(0.01)

    def survivors(self):
        everyone = psutil.process_iter(["cmdline"])
        return [process for process in everyone if self.mark in (process.info["cmdline"] or [])]


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
async def bench(tmp_path):
    async with AsyncExitStack() as stack:
        yield Bench(tmp_path, stack)


@pytest.fixture(params=MODES)
def mode(request):
    return request.param
