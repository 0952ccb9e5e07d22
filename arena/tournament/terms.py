"""The terms that all matches of a results folder share, so that unlike ones are never mixed."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from typing import Any

from arena.lineups import make_secret
from arena.play.orders import Conditions
from arena.store.reader import Reader
from arena.store.records import BoardFacts
from arena.store.writer import Writer
from arena.tournament.config import Venue
from arena.units import show_size
from engine.errors import BadInput
from engine.game import Board
from engine.referee.clock import Limits

_SIZES = ("memory", "disk")


class OtherTerms(BadInput):
    """A folder's results were made under other terms. The command adds how to go on."""


def check_terms(store: Reader, venue: Venue, boards: Iterable[Board]) -> None:
    if store.has_matches() and (differences := list(_differences(store, venue, boards))):
        raise OtherTerms(
            f'The results in "{store.folder}" were made with {"; ".join(differences)}.'
        )


def agree_terms(store: Writer, venue: Venue, boards: Iterable[Board]) -> Conditions:
    """Stores the terms in a folder with no matches, or checks them against those of its matches."""
    boards = list(boards)
    check_terms(store, venue, boards)
    secret = store.secret() if store.settings() and venue.seed is None else make_secret(venue.seed)
    hosting = venue.hosting.model_dump(mode="json", exclude_defaults=True)
    store.set_settings({"secret": secret.hex(), **_terms(venue), "hosting": hosting})
    store.add_boards(map(BoardFacts.of, boards))
    return _conditions(store, venue)


def stored_conditions(store: Reader, sandbox: bool | None = None) -> Conditions:
    """Those of the folder's last run, so that a bot is asked again as it was then."""
    settings = store.settings()
    keys = {name: settings[name] for name in [*asdict(Limits()), "hosting"]}
    venue = Venue.model_validate(keys).with_sandbox(sandbox)
    return replace(_conditions(store, venue), share_cache=not venue.hosting.sandbox)


def _conditions(store: Reader, venue: Venue) -> Conditions:
    # Wherever the results lie, a sandboxed bot must not find the secret in them.
    hidden = (*venue.hosting.hidden, store.folder.resolve())
    hosting = venue.hosting.model_copy(update={"hidden": hidden})
    return Conditions(store.secret(), venue.limits, hosting, venue.worker_memory, venue.share_cache)


def _terms(venue: Venue) -> dict[str, Any]:
    hosting = venue.hosting.model_dump(include={"sandbox", "memory", "processes", "disk"})
    return asdict(venue.limits) | hosting


def _differences(store: Reader, venue: Venue, boards: Iterable[Board]) -> Iterator[str]:
    stored = store.settings()
    if venue.seed is not None and make_secret(venue.seed) != store.secret():
        yield f"another seed than {venue.seed}"
    for name, value in _terms(venue).items():
        if stored.get(name, value) != value:
            yield f"{name} {_show(name, stored[name])}, not {_show(name, value)}"
    known = store.boards()
    for board in boards:
        theirs, ours = known.get(board.name), BoardFacts.of(board)
        if theirs and theirs != ours:
            yield f"rules version {theirs.rules_version} of {board}, not {ours.rules_version}"


def _show(name: str, value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if name in _SIZES:
        return show_size(value)
    return f"{value:g} s" if isinstance(value, float) else str(value)
