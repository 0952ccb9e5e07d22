"""Puts the decisions of a stored match to a bot again, so that its author can see it fail."""

from arena.authoring.exhibition import built_player
from arena.packages.archive import Shelf
from arena.packages.package import Package
from arena.play.orders import Conditions
from arena.play.stage import open_stage
from engine.referee import probe
from engine.replay import Replay


async def ask_again(
    conditions: Conditions,
    shelf: Shelf,
    package: Package,
    replay: Replay,
    seat: int,
    last: int | None,
) -> tuple[bool, str]:
    """Asks the seat's decisions up to number `last`. Returns whether all went well, and words."""
    async with open_stage(conditions, shelf.path, echo=True) as stage:
        player = await built_player(stage, package)
        verdict = True, f"Seat {seat} has no decision in this match."
        async for reply in probe.ask_again(player, replay, seat):
            where = f"at its decision {reply.decision + 1}"
            if reply.lapse:
                verdict = False, f"{package.name} {reply.lapse} ({reply.lapse.kind}), {where}."
                break
            verdict = True, f"{package.name} did not fault. It answered {reply.choices} {where}."
            if reply.decision == last:
                break
        await player.close()
    return verdict
