"""Plays the matches in which a team's member meets a bot. They are unrated, and are not stored."""

import asyncio
import logging
import secrets
from dataclasses import dataclass

from arena.competition.errors import FAILED, STOPPING, NotAllowedNow, NotFound, Refusal, Unavailable
from arena.competition.ladder.context import ServiceContext
from arena.competition.ladder.unrated import find_opponent
from arena.competition.registry.records import Team
from arena.competition.registry.registry import RateLimitKind
from arena.competition.tasks import Tasks
from arena.devtools.browser.table import Abandoned, Patience, Table
from arena.devtools.single_match import ManualPlayer, play_match
from arena.packages.version import BotVersion
from arena.store.game_faults import save_and_describe
from arena.worker.match_runner import open_runner
from engine.errors import BadInput
from engine.game import Board
from engine.game_faults import GameError

_SECONDS_WITHOUT_PAGE = 120.0

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class TeamTable:
    id: str
    table: Table
    playing: asyncio.Task[None]

    def end(self, why: str) -> None:
        if not self.table.is_over:
            self.table.stop(why)
            self.playing.cancel()


class Tables:
    """A team has one table. Its bots run on the service's machine."""

    def __init__(self, service: ServiceContext) -> None:
        self._service = service
        self._latest: dict[str, TeamTable] = {}
        self._tasks = Tasks()

    async def close(self) -> None:
        for latest in self._latest.values():
            latest.end(STOPPING)
        await self._tasks.wait()

    def opponents(self, team: Team) -> list[str]:
        """No other team's bot is offered, since a person could probe it move by move."""
        names = [team.name, *(bot.name for bot in self._service.house_bots)]
        return [name for name in names if name in self._service.ladder.entrants]

    def latest(self, team: Team) -> TeamTable | None:
        return self._latest.get(team.name)

    def find(self, team: Team, id: str) -> Table:
        if (latest := self.latest(team)) and latest.id == id:
            return latest.table
        raise NotFound(
            "Your team has no such match. Only its latest one is kept, and only until the service "
            "is restarted."
        )

    def begin(self, team: Team, board: Board, slot: int, against: str) -> TeamTable:
        """Ends the team's earlier match, unless the new one is refused."""
        service, config = self._service, self._service.config
        if not config.web_matches_at_once:
            raise NotAllowedNow("The organiser has turned off playing in a browser.")
        if against not in self.opponents(team):
            raise BadInput("You can play against your own bot on the ladder, or the organiser's.")
        opponent = find_opponent(service.ladder, against, [board])
        if slot not in range(len(board.slots)):
            raise BadInput(f"{board} has no such seat. Choose one from the list.")
        service.rate_limits.check(team, RateLimitKind.TRIAL)
        others = [each for name, each in self._latest.items() if name != team.name]
        if sum(not each.playing.done() for each in others) >= config.web_matches_at_once:
            raise Unavailable("Too many teams are playing now. Try again in a few minutes.")
        if earlier := self.latest(team):
            earlier.end("Your team has begun another match.")
        patience = Patience(min(_SECONDS_WITHOUT_PAGE, config.web_move_time), config.web_move_time)
        table = Table(board, board.slots[slot], [against] * board.seats, patience)
        playing = self._tasks.start(self._host(team, table, opponent, earlier))
        self._latest[team.name] = TeamTable(secrets.token_hex(8), table, playing)
        return self._latest[team.name]

    async def _host(
        self, team: Team, table: Table, opponent: BotVersion, earlier: TeamTable | None
    ) -> None:
        try:
            if earlier:
                await asyncio.wait([earlier.playing])
            with self._service.rate_limits.stream(team):
                await self._service.rate_limits.count(team, RateLimitKind.TRIAL)
                await self._play(table, opponent)
        except (Abandoned, Refusal) as error:
            table.stop(str(error))
        except GameError as error:
            logger.error(
                "In a match of %s in a browser: %s", team.name, save_and_describe(error.fault)
            )
            table.stop("The game's own rules failed in this match.")
        except Exception:  # Its text may hold a path, or the log of the organiser's bot.
            logger.exception("A match of %s in a browser failed.", team.name)
            table.stop(FAILED)

    async def _play(self, table: Table, opponent: BotVersion) -> None:
        service, board = self._service, table.board
        seated = [
            ManualPlayer.HUMAN if seat in table.seats else opponent for seat in range(board.seats)
        ]
        # The deal owes nothing to the ladder's secret, so no rated match ever has it.
        deal = secrets.token_bytes(16)
        async with (
            open_runner(service.worker_settings, service.archives.path) as runner,
            table.until_abandoned(),
        ):
            table.finish(await play_match(runner, board, deal, seated, table.names, table))
