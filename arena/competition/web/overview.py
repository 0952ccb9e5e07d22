"""Gathers what the public pages say of the competition, and which results they may show."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from hashlib import blake2b
from pathlib import Path

from arena.competition.bracket import bracket_folder
from arena.competition.context import ServiceContext
from arena.competition.registry import REMOTE
from arena.competition.rounds import Round
from arena.competition.scoreboard import Scoreboard
from arena.competition.standings import Standings, as_overall
from arena.competition.web import addresses
from arena.competition.web.rendering import navigation
from arena.config.layout import DATABASE
from engine.errors import ArenaError
from leaderboards.site.content import LiveStatus, Navigation, Overall


@dataclass(frozen=True)
class ResultsView:
    """The pages of one results folder: a ladder or a final."""

    kind: str
    """A word for it in the list of rounds."""
    folder: Path
    anchor: tuple[str, float] | None
    frozen_at: int | None
    """When its database was last written, or None if it is the ladder that is being played."""
    navigation: Navigation
    live: LiveStatus | None
    """A final has none."""
    standings: Overall | None
    bot_notes: Mapping[str, str]

    @cached_property
    def key(self) -> bytes:
        """It changes with anything above, so that no page made before that is shown."""
        return blake2b(repr(self).encode()).digest()


@dataclass(frozen=True)
class Overview:
    rounds: Sequence[Round]
    current: Round
    views: Mapping[str, ResultsView]
    """By address. The empty address is the front page's, which has the current ladder."""
    has_bracket: bool


def gather_overview(service: ServiceContext) -> Overview:
    scoreboard, current = Scoreboard(service.registry), service.round
    notes = {
        team.name + suffix: "This team was disqualified."
        for team in service.registry.teams()
        for suffix in ("", REMOTE)
        if team.disqualified is not None
    }
    views: dict[str, ResultsView] = {}
    for round in scoreboard.rounds[: current.number]:
        views.update(_ladders(service, round, notes, is_played=round.number == current.number))
        if standings := _readable(service, partial(scoreboard.final, round)):
            address, folder = addresses.final(round.number), round.final_folder
            bar = navigation(of_round("The final", round), addresses.home(address))
            views[address] = ResultsView(
                "Final", folder, None, _last_written(folder), bar, None, standings, notes
            )
    ladder = views[addresses.ladder(current.number)]
    views[""] = replace(
        ladder,
        navigation=navigation(ladder.navigation.showing, refresh=True),
        standings=_readable(service, scoreboard.overall),
    )
    has_bracket = (bracket_folder(scoreboard.rounds[-1]) / DATABASE).exists()
    return Overview(scoreboard.rounds, current, views, has_bracket)


def _ladders(
    service: ServiceContext, round: Round, notes: Mapping[str, str], *, is_played: bool
) -> Iterator[tuple[str, ResultsView]]:
    """Yields the ladders that the round had under other terms, and then its own."""
    deadline = round.deadline.timestamp() if round.deadline else None
    live = LiveStatus(deadline, round.is_past_deadline, None)
    folders = [
        (addresses.old_ladder(round.number, number), f"Old ladder {number}", folder)
        for number, folder in enumerate(round.old_ladders, 1)
    ]
    for address, kind, folder in [*folders, (addresses.ladder(round.number), "", round.folder)]:
        # A round that passed while the service was down may have had no ladder.
        if written := _last_written(folder):
            changes = is_played and not kind
            showing = of_round(kind or "The ladder", round)
            bar = navigation(showing, addresses.home(address), refresh=changes)
            anchor, frozen_at = service.anchor(round), None if changes else written
            view = ResultsView(kind or "Ladder", folder, anchor, frozen_at, bar, live, None, notes)
            yield address, view


def _readable(service: ServiceContext, standings: Callable[[], Standings | None]) -> Overall | None:
    """If they can't be read, the ladder is still shown. `arena standings` says what to do."""
    try:
        table = standings()
    except ArenaError:
        return None
    return as_overall(table, service.config.title) if table else None


def of_round(what: str, round: Round) -> str:
    return f"{what} of {round.name}" if round.name else what


def _last_written(folder: Path) -> int | None:
    database = folder / DATABASE
    return database.stat().st_mtime_ns if database.exists() else None
