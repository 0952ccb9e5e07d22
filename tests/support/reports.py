"""Fills results folders with random play and no processes, and reads a report's pages."""

import json
import re
import zlib
from base64 import b64decode
from html.parser import HTMLParser
from itertools import combinations

from arena.config.settings import RunSettings
from arena.lineups import Lineup
from arena.packages.manifest import Manifest
from arena.packages.version import BotVersion
from arena.report.site.results_site import Site
from arena.store.reader import read
from arena.store.records import NO_SCORE, SEAT, BoardInfo
from arena.store.settings import save_or_check_settings
from arena.store.writer import write
from engine import replay
from engine.catalog import parse_board
from engine.chance import Chance
from engine.match import Match, play_randomly


def package(name, files="files"):
    return BotVersion(name, Manifest(name=name, run=("true",)), files)


def fill(folder, boards, bots, groups=2, *, rotations=None):
    """Stores a round robin among bots, given as names or packages. It may omit `rotations`."""
    packages = [package(bot) if isinstance(bot, str) else bot for bot in bots]
    boards = list(map(parse_board, boards))
    with write(folder) as store:
        secret = save_or_check_settings(store, RunSettings(seed="reports"), boards).secret
        store.register_versions(packages, None)
        for board in boards:
            for members in combinations(packages, min(len(board.slots), len(packages))):
                lineup = Lineup.of(board.name, [member.key for member in members])
                rows = [
                    random_row(board, lineup, lineup.deal(secret, counter), counter, rotation)
                    for counter in range(groups)
                    for rotation in range(rotations or lineup.rotations)
                ]
                store.add_matches([lineup], rows, [])
    return folder


def random_row(board, lineup, deal, counter, rotation):
    match = play_randomly(Match(board, deal), Chance(deal[rotation:] + deal[:rotation]))
    facts, state, seats = BoardInfo.of(board), match.state, b""
    for seat, member in enumerate(lineup.seating(board, deal, rotation)):
        role = facts.roles.index(state.role(seat))
        side, rank = facts.sides.index(state.outcome.sides[seat]), state.outcome.ranks[seat]
        seats += SEAT.pack(member, role, side, rank, 0, NO_SCORE, 10, 0.05, 0.02)
    choices = replay.pack(match.choices)
    return lineup.id, rotation, counter, state.outcome.turns, seats, choices, None


def pages_of(folder, **options):
    with read(folder) as store:
        site = Site(store, **options)
        return {path: site.page(path).decode() for path in site.paths()}


def replay_data_in(page):
    return json.loads(zlib.decompress(b64decode(re.search('data-replay="(.*?)"', page)[1])))


class Parsed(HTMLParser):
    """A page's words, tags and the addresses that it names."""

    def __init__(self, page):
        super().__init__()
        self.text, self.tags, self.addresses = "", set(), []
        self.feed(page)
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.text += " " * (tag in ("td", "th", "dd", "dt"))
        self.addresses += [value for name, value in attributes if name in ("href", "src")]

    def handle_data(self, data):
        self.text += data
