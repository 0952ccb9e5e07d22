"""Each toolchain builds and runs in the sandbox, within a limit far below what it reserves."""

import pytest

pytestmark = [pytest.mark.anyio, pytest.mark.slow]

# Each makes a gigabyte of garbage, which a runtime that knew only the machine's memory might keep.
JAVA = """
    public class Main {
        public static void main(String[] arguments) {
            byte[][] kept = new byte[400][];
            for (int i = 0; i < 10000; i++) kept[i % 400] = new byte[100000];
            System.out.println("done");
        }
    }
"""
GO = """
    package main
    var kept [400][]byte
    func main() {
        for i := 0; i < 10000; i++ {
            kept[i%400] = make([]byte, 100000)
            for j := 0; j < 100000; j += 4096 { kept[i%400][j] = 1 }
        }
        println("done")
    }
"""
NODE = """
    const kept = [];
    for (let i = 0; i < 10000; i++) kept[i % 400] = new Array(12500).fill(i);
    console.log("done");
"""
CMAKE = "cmake_minimum_required(VERSION 3.16)\nproject(bot CXX)\nadd_executable(bot main.cc)"
PROJECTS = {
    "javac": ({"Main.java": JAVA}, ["javac", "Main.java"], ["java", "Main"]),
    "go": ({"main.go": GO, "go.mod": "module bot"}, ["go", "build"], ["./bot"]),
    "npm": ({"main.js": NODE}, ["npm", "--version"], ["node", "main.js"]),
    "cmake": (
        {"main.cc": '#include <cstdio>\nint main() { puts("done"); }', "CMakeLists.txt": CMAKE},
        ["sh", "-c", "cmake -B build && cmake --build build"],
        ["build/bot"],
    ),
}


@pytest.mark.parametrize("program", PROJECTS)
async def test_a_toolchain_builds_and_runs_in_the_sandbox(bench, program):
    bench.need(program)
    files, build, run = PROJECTS[program]
    for mode in ("sandbox-cgroups", "sandbox-watch"):
        host = await bench.host(mode, memory="256M")
        assert (await bench.output(host, bench.pack(files, build=build, run=run))).endswith("done")


async def test_without_the_sandbox_cargo_recompiles_only_the_crate_that_was_edited(bench):
    bench.need("cargo")
    host = await bench.host()
    crate = '[package]\nname = "%s"\nversion = "0.1.0"\nedition = "2021"\n'
    for version in "12":
        files = {
            "Cargo.toml": crate % "bot" + '[dependencies]\nheavy = { path = "heavy" }',
            "src/main.rs": f'fn main() {{ print!("{version}") }}',
            "heavy/Cargo.toml": crate % "heavy",
            "heavy/src/lib.rs": "",
        }
        package = bench.pack(files, build=["cargo", "build", "--offline"], run=["target/debug/bot"])
        assert ("Compiling heavy" in (await bench.build(host, package)).log) == (version == "1")
        assert await bench.output(host, package) == version


async def test_the_jvm_gets_its_own_home_whatever_the_path_is_called(bench):
    bench.need("java")
    bench.environment["ARENA_CACHE"] = str(bench.folder / 'it\'s a "cache"')
    package = bench.pack(build=["java", "-XshowSettings:properties", "-version"])
    log = (await bench.build(await bench.host(), package)).log
    assert f"user.home = {bench.environment['ARENA_CACHE']}" in log
