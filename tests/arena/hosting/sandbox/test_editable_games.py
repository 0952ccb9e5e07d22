import sysconfig
import venv
from pathlib import Path

import pytest

pytestmark = pytest.mark.anyio

PROJECT = {
    "flat.py": "import flat_rules; GAME = flat_rules.NAME",
    "flat_rules.py": "NAME = 'flat'",
    "nested/__init__.py": "GAME = open(__path__[0] + '/maps/town.txt').read()",
    "nested/maps/town.txt": "nested",
    "root/__init__.py": "from root.rules import GAME",
    "root/rules.py": "GAME = 'root'",
    "root/pyproject.toml": "",
    "games.egg-info/entry_points.txt": (
        "[cops_arena.games]\nflat = flat:GAME\nnested = nested:GAME\nroot = root:GAME\n"
    ),
    **dict.fromkeys(["rival.py", "cup.toml", "root/rival.py", "nested/.env"], "SECRET"),
    **dict.fromkeys(["nested/results/arena.sqlite", "nested/rival/bot.toml"], "SECRET"),
}
BOT = """
    import importlib.metadata, os, pathlib
    games = importlib.metadata.entry_points(group="cops_arena.games")
    print(*sorted(game.load() for game in games))
    files = [file for file in pathlib.Path("/arena/python").rglob("*") if file.is_file()]
    print([file for file in files if file.read_bytes() == b"SECRET"], os.path.exists(%r))
"""


async def test_a_bot_in_the_sandbox_sees_an_editable_game_and_nothing_beside_it(bench):
    project, environment = bench.folder / "project", bench.folder / "environment"
    for name, text in PROJECT.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text)
    venv.create(environment, symlinks=True)
    packages = next(environment.glob("lib/*/site-packages"))
    for name in ("grpc", "google", "typing_extensions.py"):
        (packages / name).symlink_to(Path(sysconfig.get_path("purelib"), name))
    (packages / "editable.pth").write_text(str(project))
    host = await bench.host("sandbox-watch", python=environment)
    output = await bench.output(host, BOT % str(project))
    assert output.splitlines() == ["flat nested root", "[] False"]
