"""Gathers what the public pages say of the competition, and which results they may show."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import blake2b
from pathlib import Path

from arena.competition.finals.bracket import bracket_folder
from arena.competition.finals.scoreboard import LiveScoreboard
from arena.competition.ladder.context import ServiceContext
from arena.competition.registry.announcements import Announcement, newest_first
from arena.competition.registry.records import REMOTE
from arena.competition.rules.rounds import Round
from arena.competition.service.starters import titles
from arena.competition.service.web import addresses
from arena.competition.service.web.rendering import navigation
from arena.config.layout import DATABASE
from arena.lineups import MatchId
from arena.schedules.bracket import read_bracket
from arena.store.draws import read_draws
from arena.store.reader import read, read_if_any
from engine.errors import ArenaError, BadInput
from leaderboards.rating.standings import Standings
from leaderboards.site import paths
from leaderboards.site.content import Champion, LiveStatus, Navigation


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
    standings: Standings | None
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
    champions: Sequence[Champion]
    announcements: Sequence[Announcement]
    languages: Mapping[str, str]
    """The title of each language that has a starter."""
    now: float

    @property
    def finals(self) -> dict[str, Standings]:
        """The standings of each published final, by its address."""
        views = self.views.items()
        return {address: view.standings for address, view in views if address and view.standings}

    def split(self, whole: str) -> tuple[str, str]:
        """Returns the address of the results that a path leads to, and the path within them."""
        address = max(filter(whole.startswith, self.views), key=len)
        return address, whole.removeprefix(address) or paths.INDEX

    def address_of_match(self, id: str) -> str | None:
        """Finds the ladder or the final that has this rated match. No two of them share an id."""
        for address in filter(None, reversed(list(self.views))):
            with suppress(BadInput, ArenaError), read(self.views[address].folder) as store:
                if store.is_rated(store.match(MatchId.parse(id))):
                    return address
        return None


def gather_overview(service: ServiceContext, live: LiveScoreboard) -> Overview:
    current = service.round
    try:
        scoreboard = live.get()
    except (
        ArenaError,
        BadInput,
    ):  # The ladder is still shown, and `arena standings` says what to do.
        scoreboard = None
    notes = {
        team.name + suffix: "This team was disqualified."
        for team in service.registry.teams()
        for suffix in ("", REMOTE)
        if team.disqualified is not None
    }
    views: dict[str, ResultsView] = {}
    for round in service.rounds[: current.number]:
        views.update(_ladders(service, round, notes, is_played=round.number == current.number))
        if scoreboard and (standings := scoreboard.final(round)):
            address, folder = addresses.final(round.number), scoreboard.folder(round)
            bar = navigation(of_round("The final", round), addresses.home(address), refresh=True)
            views[address] = ResultsView(
                "Final", folder, None, _last_written(folder), bar, None, standings, notes
            )
    ladder = views[addresses.ladder(current.number)]
    views[""] = replace(
        ladder,
        navigation=navigation(ladder.navigation.showing, refresh=True),
        standings=scoreboard.overall() if scoreboard else None,
    )
    with read_if_any(bracket_folder(service.rounds[-1])) as store:
        has_bracket = store is not None
        brackets = [read_bracket(store, draw) for draw in read_draws(store)] if store else []
    news = Champion.of(brackets), newest_first(service.registry)
    languages = titles(service.starters)
    return Overview(service.rounds, current, views, has_bracket, *news, languages, time.time())


def _ladders(
    service: ServiceContext, round: Round, notes: Mapping[str, str], *, is_played: bool
) -> Iterator[tuple[str, ResultsView]]:
    """Yields the ladders that the round had under other terms, and then its own."""
    deadline = round.deadline.timestamp() if round.deadline else None
    live = LiveStatus(deadline, round.is_over(time.time()), None)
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


def of_round(what: str, round: Round) -> str:
    return f"{what} of {round.name}" if round.name else what


def _last_written(folder: Path) -> int | None:
    database = folder / DATABASE
    return database.stat().st_mtime_ns if database.exists() else None
