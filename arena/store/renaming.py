"""Gives a bot another name in a results folder. Its matches keep their ids and their deals."""

import json
from collections.abc import Mapping

from arena.store.draws import DRAWS, read_draws
from arena.store.reader import ResultsReader
from arena.store.writer import ResultsWriter


def has_any(store: ResultsReader, names: Mapping[str, str]) -> bool:
    return bool(names and store.versions(names))


def rename_bots(store: ResultsWriter, names: Mapping[str, str]) -> None:
    """`names` has the new name for each old one. It is one transaction, and can be repeated."""
    bots = (stored.package for stored in store.versions(names).values())
    renamed = [(bot.key, f"{names[bot.name]}@{bot.version}", names[bot.name]) for bot in bots]
    keys = {old: new for old, new, _ in renamed}

    def new_keys(old: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(keys.get(key, key) for key in old)

    lineups = [
        lineup.renamed(new_keys(lineup.members))
        for lineup in store.lineups()
        if not keys.keys().isdisjoint(lineup.members)
    ]
    draws = [
        draw.model_copy(update={"entered": new_keys(draw.entered), "seeds": new_keys(draw.seeds)})
        for draw in read_draws(store)
    ]
    settings = {
        "disqualified": sorted(names.get(name, name) for name in store.disqualified()),
        DRAWS: [draw.model_dump(mode="json") for draw in draws],
    }
    with store.sql as sql:
        for old, new, name in renamed:
            query = "UPDATE OR REPLACE versions SET key = ?, name = ? WHERE key = ?"
            sql.execute(query, [new, name, old])
            for table in ("faults", "exclusions"):
                sql.execute(f"UPDATE OR REPLACE {table} SET bot = ? WHERE bot = ?", [new, old])
        sql.executemany(
            "UPDATE lineups SET members = ?, digest = ? WHERE id = ?",
            [(json.dumps(each.members), each.kept_digest, each.id) for each in lineups],
        )
        rows = [(json.dumps(value), name) for name, value in settings.items()]
        sql.executemany("UPDATE settings SET value = ? WHERE name = ?", rows)
