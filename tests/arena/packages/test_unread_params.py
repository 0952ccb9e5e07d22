import re

import pytest

from arena.store.versions import open_resolver
from tests.support.command import arena


@pytest.mark.parametrize(
    ("code", "key", "warning"),
    [
        ("param('depth', 2)", "DEPTH", ""),
        ("param('depth', 2); param('greed', 1)", "depht", 'Did you mean "depth"?'),
        ("param('depth', 2)  # param('width', 1)", "width", 'Did you mean "depth"?'),
        ("pass", "depth", 'Use param("depth", DEFAULT).'),
        ("import bots; bots.param('depth', 2)", "depth", ""),
        ("from bots import param as p; p('depth', 2)", "depth", ""),
        ("os.environ['ARENA_PARAM_DEPTH']", "depth", ""),
        ("[param(f'w{n}', 0) for n in range(9)]", "w3", ""),
        ("[param(f'w{n}', 0) for n in range(9)]", "v3", "never reads"),
        ("{k: param(k, v) for k, v in dict(greed=1).items()}", "greed", ""),
        ("{k: param(k, v) for k, v in dict(greed=1).items()}", "gread", 'Did you mean "greed"?'),
        ("param(", "depth", ""),
    ],
)
def test_a_parameter_that_the_code_never_reads_gets_a_warning(tmp_path, caplog, code, key, warning):
    (bot := tmp_path / "mine.py").write_text(code)
    with open_resolver() as resolver:
        resolver.with_params([resolver.pack(str(bot))], [f"mine.{key}=1"])
    assert warning in caplog.text
    assert bool(warning) == bool(caplog.text)


def test_a_duel_warns_of_a_misspelt_parameter_and_gives_the_record_in_each_role(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from bots import Bot, param\nDEPTH = param('depth', 2)\n"
        "class Mine(Bot):\n    def decide(self, turn): return turn.random_answer()\nMine.run()"
    )
    flags = ["--param", "new.depht=3", "--matches", 8, "--workers", 1, "--seed", 1]
    done = arena("duel", "abcs", "mine.py", "greedy", *flags, cwd=tmp_path, status=4)
    assert 'mine never reads the parameter "depht". Did you mean "depth"?' in done.stderr
    assert 'depht is "3" in mine, and not set in greedy.' in done.stdout
    rows = {tuple(row[:2]): row[2:5] for row in map(str.split, done.stdout.splitlines())}
    for role in ("cops", "robbers"):
        flags = ["--bot", "mine", "--role", role, "--won", "--ids"]
        won = len(arena("matches", tmp_path / "results/duels", *flags).stdout.split())
        assert rows[role, "mine"] == [str(won), "0", str(4 - won)]


def test_a_duel_between_two_versions_of_one_name_says_which_is_new(tmp_path):
    flags = ["--param", "new.budget=20", "--param", "old.budget=10", "--matches", 2, "--workers", 1]
    done = arena("duel", "higgins:max_rounds=2", "search", "search", *flags, cwd=tmp_path, status=4)
    new, old = re.search(r"NEW is (\S+), and OLD is (\S+)\.", done.stdout).groups()
    assert f'budget is "20" in {new}, and "10" in {old}.' in done.stdout
