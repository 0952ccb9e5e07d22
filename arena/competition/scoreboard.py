"""The one source of a competition's standings, for the commands, the service and the site.

Standings are always worked out from the stored matches and from the registry as it is now. So a
disqualification or a new weight shows everywhere at once, and needs no match to be played again.
"""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from threading import Lock

from arena.competition.entries import entrants, open_reason
from arena.competition.final import has_opponents, replay_reason
from arena.competition.registry import Registry
from arena.competition.rounds import Round, current_round, load_rounds
from arena.competition.served_file import served_competition
from arena.competition.standings import RoundResults, Standings, combine, standings
from arena.config.competition import Competition
from arena.report.final_standings import FinalRecord, read_record
from arena.store.columns import rate_board, read_columns
from arena.store.reader import ResultsReader, read
from leaderboards.standings import Leaderboard

_FROM_THE_LADDER = "They are from the ladder, and the final decides."

_ratings: dict[tuple[Path, str], tuple[object, Leaderboard]] = {}
"""The last leaderboard of each board in each folder, with all that it depended on."""
_ratings_lock = Lock()


class Scoreboard:
    """It remembers its answers, so make a new one for each look at the standings."""

    def __init__(self, registry: Registry, config: Competition | None = None) -> None:
        """Without `config`, it follows the competition file as it was last served."""
        self.config = config or served_competition(registry)
        self.rounds = load_rounds(self.config, registry)
        self.current = current_round(self.rounds)
        self._registry = registry
        self._finals: dict[int, Standings | None] = {}

    def final(self, round: Round) -> Standings | None:
        """Returns the standings of the round's final, or None if it has not been played."""
        if round.number not in self._finals:
            record = read_record(round.final_folder)
            self._finals[round.number] = self.final_as_played(round, record) if record else None
        return self._finals[round.number]

    def final_as_played(self, round: Round, record: FinalRecord) -> Standings:
        doubt = open_reason(self._registry, round) or replay_reason(self._registry, round, record)
        with read(round.final_folder) as store:
            return self._standings(round, store, record.versions, doubt)

    def standings(self, round: Round) -> Standings:
        """Returns the standings of the round's final, or until that is played, of its ladder."""
        if final := self.final(round):
            return final
        with read(round.folder) as store:
            shown = (stored.package for stored in store.versions().values() if stored.shown)
            versions = {bot.name: bot.version for bot in shown}
            return self._standings(round, store, versions, _FROM_THE_LADDER)

    def overall(self) -> Standings | None:
        """Combines the finals that have been played. Returns None until there is one."""
        if not self.config.rounds:
            return self.final(self.rounds[0])
        finals = [(round, final) for round in self.rounds if (final := self.final(round))]
        if not finals:
            return None
        doubts, notes = [], []
        for round in (round for round in self.rounds if round.weight):
            if final := self.final(round):
                doubts += [f"{round}: {final.doubt}"] * final.provisional
            elif open_reason(self._registry, round) or has_opponents(self._registry, round):
                doubts.append(f"The final of {round} is still to come.")
            else:
                notes.append(f"{round} gives no points, since too few bots were entered.")
        return combine(finals, self._registry, notes, next(iter(doubts), None))

    def _standings(
        self, round: Round, store: ResultsReader, played: Mapping[str, str], doubt: str | None
    ) -> Standings:
        """A team is ranked by the version in `played`, or else by its entry if that has played."""
        stored, versions = store.versions(), {}
        for team, entry in entrants(self._registry, round).items():
            if found := stored.get(f"{team}@{played.get(team, entry.version)}"):
                versions[team] = found.package
        teams = {team.name for team in self._registry.teams()}
        others = {key for key, bot in stored.items() if bot.shown and bot.package.name not in teams}
        shown = others | {bot.key for bot in versions.values()}
        boards = [board for board in round.config.games if board in store.boards()]
        results = RoundResults(versions, _leaderboards(store, boards, shown), store.exclusions())
        return standings(round, self._registry, results, doubt)


def _leaderboards(
    store: ResultsReader, boards: list[str], shown: set[str]
) -> dict[str, Leaderboard]:
    """Rates the boards with these versions shown, whichever ones the store shows."""
    inputs = store.settings(), store.count_all(), store.exclusions(), shown
    leaderboards = {}
    with _ratings_lock:
        for board in boards:
            place = store.folder.absolute(), board
            if place not in _ratings or _ratings[place][0] != inputs:
                columns = read_columns(store, board)
                players = [
                    replace(player, shown=key in shown)
                    for key, player in zip(columns.keys, columns.players, strict=True)
                ]
                _ratings[place] = inputs, rate_board(store, replace(columns, players=players))
            leaderboards[board] = _ratings[place][1]
    return leaderboards
