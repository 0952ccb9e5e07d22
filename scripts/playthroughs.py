"""Writes the playthrough of each built-in game, or refuses if its play changed and not its version.

Usage: playthroughs.py [GAME ...]
"""

import re
import sys
from pathlib import Path

from engine.catalog import find_game, game_ids
from engine.chance import Chance, deal_from_seed
from engine.conformance.metadata import boards
from engine.conformance.trajectory import fingerprint
from engine.errors import ArenaError, BadInput
from engine.game import Board, Game
from engine.match import Match, play_randomly
from engine.playthrough import playthrough
from engine.replay import Replay

FOLDER = Path(__file__).resolve().parent.parent / "tests" / "engine" / "playthroughs"
MATCHES = 10
"""In each board's fingerprint, so that it covers rules that the written match does not meet."""


def render(game: Game) -> str:
    lines = [f"{game.title}, rules version {game.rules_version}", ""]
    lines += [f"fingerprint {fingerprint(board, MATCHES)} {board}" for board in boards(game)]
    return "\n".join([*lines, "", *playthrough(_shown(game)), ""])


def _shown(game: Game) -> Replay:
    """A random match on the plain board, or on the first whose players have a say."""
    deal = deal_from_seed("playthrough")
    for board in [Board(game, game.default_seats), *boards(game)]:
        if choices := play_randomly(Match(board, deal), Chance(deal)).choices:
            break
    return Replay(board, deal, choices)


def update(game: Game, path: Path) -> bool:
    """Writes the playthrough, and says whether it changed."""
    old, new = path.read_text(encoding="utf-8") if path.exists() else "", render(game)
    before, after = _fingerprints(old), _fingerprints(new)
    changed = [board for board in before if before[board] != after.get(board, before[board])]
    if changed and game.rules_version <= _version(old):
        raise ArenaError(
            f"Play has changed on {', '.join(changed)}, so stored replays would play out "
            f"otherwise. Raise the rules_version of {game.id} to {_version(old) + 1}."
        )
    path.write_text(new, encoding="utf-8")
    return new != old


def _version(text: str) -> int:
    return int(text.partition("\n")[0].split()[-1])


def _fingerprints(text: str) -> dict[str, str]:
    return {board: mark for mark, board in re.findall(r"^fingerprint (\w+) (\S+)$", text, re.M)}


def main(arguments: list[str]) -> int:
    status = 0
    for game_id in arguments or game_ids(outside=False):
        path = FOLDER / f"{game_id}.txt"
        try:
            if update(find_game(game_id), path):
                print(f"wrote {path}")
        except (BadInput, ArenaError) as error:
            print(error, file=sys.stderr)
            status = 2 if isinstance(error, BadInput) else 1
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
