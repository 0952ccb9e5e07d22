"""A bot that can't start for a common reason is told that reason."""

import pytest

from arena.packages.resolve import BotResolver

pytestmark = [pytest.mark.anyio, pytest.mark.parametrize("mode", ["watch", "sandbox-watch"])]


async def hint_for(bench, host, package):
    return (await (await bench.launch(host, package)).wait()).hint


async def test_a_mistake_in_the_program_file_is_named(bench, mode):
    host = await bench.host(mode)
    for run, content, permissions, words in [
        (["./run"], b"#!/bin/sh\r\ntrue\r\n", 0o755, "CRLF"),
        (["./run"], b"#!/usr/bin/env sh\r\ntrue\r\n", 0o755, "CRLF"),
        (["sh", "run"], b"cd .\r\ntrue\r\n", 0o644, "CRLF"),
        (["./run"], b"#!/bin/sh\ntrue\n", 0o644, "chmod +x"),
        (["./run"], b"print('hello')\n", 0o755, "no #! line"),
        (["./run"], b"\xef\xbb\xbf#!/usr/bin/python3\nprint('hello')\n", 0o755, "byte order mark"),
        (["./run"], b"#!/opt/nowhere/python\n", 0o755, "interpreter in the #! line"),
        (["./run"], b"#!/usr/bin/env nowhere\n", 0o755, "interpreter in the #! line"),
        (["./run"], b"\xcf\xfa\xed\xfe" + bytes(100), 0o755, "another system"),
        (["build/run"], b"", 0o755, 'no file "build/run"'),
        (["./run"], b"#!/bin/sh\nexit 1\n", 0o755, None),
    ]:
        bench.pack(run=run)
        (bench.last_folder / "run").write_bytes(content)
        (bench.last_folder / "run").chmod(permissions)
        hint = await hint_for(bench, host, bench.archives.add_folder(bench.last_folder))
        assert words in hint if words else not hint


async def test_a_link_out_of_the_bots_folder_is_not_examined(bench, mode):
    (secret := bench.folder / "secret").write_bytes(b"line\r\n")
    package = bench.pack(build=["ln", "-s", str(secret), "run"], run=["./run"])
    assert await hint_for(bench, await bench.host(mode), package) == ""


async def test_a_failed_import_gets_the_fix_for_that_kind_of_bot_and_the_authors_path(bench, mode):
    host, resolver = await bench.host(mode), BotResolver(bench.archives, None)
    bench.pack({"bot.py": "import helper", "helper.py": "import missing"})
    for path, failing, words in [
        (bench.last_folder / "bot.py", "bot.py", "helper can't be imported, and a one-file bot"),
        (bench.last_folder, "helper.py", "missing can't be imported: put it in the bot's folder"),
    ]:
        process = await bench.launch(host, resolver.pack(str(path)))
        assert words in (await process.wait()).describe()
        assert f'File "{bench.last_folder / failing}", line 1' in process.log_tail()


@pytest.mark.parametrize(("missing", "has_hint"), [("weights.txt", True), ("/proc/0/stat", False)])
async def test_a_folder_is_advised_only_for_a_file_that_it_could_hold(
    bench, mode, missing, has_hint
):
    bench.pack({"bot.py": f"open({missing!r})"})
    package = BotResolver(bench.archives, None).pack(str(bench.last_folder / "bot.py"))
    process = await bench.launch(await bench.host(mode), package)
    assert ("make it a folder" in (await process.wait()).describe()) == has_hint
