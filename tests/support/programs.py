"""Writes games that are programs, and bots that speak their lines."""

import json
import shutil
from pathlib import Path

_SETTINGS = {"flaw": "none", "listed": "1 2", "lines": 1, "mark": "", "megabytes": 0}


def write_game(folder, settings=None, **keys):
    """The game of adding_game.py."""
    keys = {"id": "adding", "seats": [2, 4], "run": ["python", "-S", "game.py"], **keys}
    folder.mkdir(exist_ok=True)
    shutil.copy(Path(__file__).with_name("adding_game.py"), folder / "game.py")
    table = _toml(_SETTINGS | (settings or {}))
    (folder / "game.toml").write_text(f"{_toml(keys)}[settings]\n{table}")
    return folder


def write_wordy_game(folder, words="(word for line in sys.stdin for word in line.split())"):
    """A game of two steps that reads word by word, as `cin >> word` does."""
    write_game(folder, options=["go 1"], seats=2)
    (folder / "game.py").write_text(
        "import sys\n"
        f"words = {words}\n"
        "while True:\n"
        "    while next(words) != 'start': pass\n"
        "    next(words), next(words), next(words)\n"
        "    for _ in range(2):\n"
        "        print('ask 0 1', flush=True)\n"
        "        for _ in range(2): print('show', *[next(words) for _ in range(4)][2:])\n"
        "    print('end 1 2', flush=True)\n"
    )
    return folder


def write_text_bot(folder, answer, each_line=""):
    """A shell script that prints the answer, a format of printf, for each round."""
    folder.mkdir()
    script = f'while IFS= read -r line; do {each_line}\n[ "$line" = over ] || printf "$1\\n"; done'
    keys = {"name": folder.name, "protocol": "text", "run": ["sh", "-c", script, "bot", answer]}
    (folder / "bot.toml").write_text(_toml(keys))
    return folder


def _toml(keys):
    return "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())
