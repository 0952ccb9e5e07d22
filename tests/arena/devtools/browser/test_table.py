"""What a table shows and takes, with random play in the other seats."""

import asyncio
import json
from random import Random

import pytest

from arena.devtools.browser.table import Abandoned, Patience, Table
from engine import Board
from engine.catalog import parse_board
from engine.chance import Chance, deal_from_seed
from engine.errors import BadInput
from engine.referee.live_match import LiveMatch
from engine.referee.match_loop import MatchLoop, MatchSpec
from tests.support import auction

DEAL = deal_from_seed("table")


def new_table(board, seat=0, patience=None):
    return Table(board, [seat], ["bot"] * board.seats, patience or Patience(60))


async def host(table):
    sessions = [table.session() if n in table.seats else None for n in range(table.board.seats)]
    ended = {}
    async with table.until_abandoned():
        await MatchLoop(table.board, [MatchSpec(0, DEAL, sessions)], ended.__setitem__).play()
    table.look(ended[0])
    table.finish(ended[0])


async def next_decision(table, after=0):
    state = await table.state(after, 0, 60)
    is_new = state.get("choice") or "ending" in state
    return state if is_new else await next_decision(table, state["step"])


@pytest.mark.parametrize(("name", "seat"), [("higgins", 1), ("abcs:seats=3", 2), ("departed", 3)])
def test_the_page_is_the_same_whatever_the_secrets_are(name, seat):
    board, random = parse_board(name), Random(1)

    async def shown(live_match):
        table = new_table(board, seat)
        asking = asyncio.create_task(table.ask(live_match, seat))
        state = await next_decision(table)
        asking.cancel()
        return json.dumps(state)

    async def compare():
        real, other = (LiveMatch(board, DEAL, [], print) for _ in range(2))
        differences = 0
        while real.match.waiting and differences < 8:
            asked, question = next(iter(real.match.waiting.items()))
            if asked == seat:
                other.match = real.match.clone()
                other.match.state = real.match.state.disguise(seat, Chance(random.randbytes(16)))
                differences += other.match.state.view(None) != real.match.state.view(None)
                assert await shown(other) == await shown(real)
            limits = question.limits or [1] * len(question.options)
            real.match.answer(
                asked, random.sample(range(len(limits)), question.picks, counts=limits)
            )
        return differences

    assert asyncio.run(compare()) > 0


def test_a_move_that_is_sent_twice_or_late_is_played_once_and_a_wrong_one_not_at_all():
    async def play():
        table = new_table(parse_board("higgins"))
        hosting = asyncio.create_task(host(table))
        first = (await next_decision(table))["step"]
        for wrong in ([], [0, 1], [999]):
            with pytest.raises(BadInput, match="Try again"):
                table.pick(first, wrong)
        with pytest.raises(BadInput, match="only a listed option"):
            table.type(first, "start: 1")
        table.pick(first, [0])
        table.pick(first, [1])
        second = await next_decision(table, first)
        table.pick(first, [0])
        table.resign(first)
        assert await table.state(second["step"], 0, 0.01) == second
        assert second["view"]["round"] == 2
        table.resign(second["step"])
        await hosting
        return (await table.state(0, 0, 0))["ending"]

    ending = asyncio.run(play())
    assert (ending["verdict"], ending["ranks"]) == ("You lost.", [2, 1])


def test_an_open_action_may_be_typed_again_after_a_refusal():
    async def play():
        table = new_table(Board(auction.GAME, 2, {"lots": 1}))
        hosting = asyncio.create_task(host(table))
        state = await next_decision(table)
        assert state["choice"]["example"] == "bid: 1"
        for text, problem in [("bid: 999", "not 999"), ("bet: 5", 'no field named "bet"')]:
            with pytest.raises(BadInput, match=problem):
                table.type(state["step"], text)
        table.type(state["step"], "bid: 12")
        await hosting
        return await table.state(0, 0, 0)

    state = asyncio.run(play())
    assert "bid: 12" in state["story"]
    assert state["ending"]["verdict"] == "You won."


@pytest.mark.parametrize("patience", [Patience(0.05), Patience(60, without_move=0.05)])
def test_a_match_is_abandoned_without_its_page_or_without_a_move(patience):
    with pytest.raises(Abandoned):
        asyncio.run(host(new_table(parse_board("higgins"), patience=patience)))
