"""A competition with bots that wait: one of the organiser's, and remote ones."""

import time

import pytest

from copsarena.v1.referee_pb2 import Answer, Answers, BotMessage
from tests.support.command import wait_until
from tests.support.competition import Service
from tests.support.local import stored_faults, stored_matches

pytestmark = pytest.mark.slow

FILE = """
games = ["connect-four"]
bots = ["random", { bot = "house", env = ["THE_KEY"] }]
workers = 1
move_time = 2
drain_time = 0
ladder = { cap = 80 }
remote = { concurrency = 6, allowance = 0 }
hosting = { sandbox = false }
"""
HOUSE = """\
import asyncio, os
from bots import Bot

class House(Bot):
    @classmethod
    async def decide_many(cls, turns):
        with open(os.environ["THE_KEY"], "a") as file:
            print(len(turns), file=file)
        await asyncio.sleep(0.1)
        return [turn.random_answer() for _, turn in turns]

House.run()
"""


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cup")
    (folder / "house").mkdir()
    (folder / "house/bot.py").write_text(HOUSE)
    manifest = 'name = "house"\nrun = ["python", "bot.py"]\nconcurrency = 24\n'
    (folder / "house/bot.toml").write_text(manifest)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("THE_KEY", str(folder / "sizes"))
        with Service(folder, FILE) as service:
            yield service


def of_team(team, stored):
    return [item for item in stored if item.bot.startswith(f"{team.name} (remote)")]


def answer(remote, decisions):
    answers = [Answer(id=decision.id, choices=[0]) for decision in decisions]
    remote._outbox.put(BotMessage(answers=Answers(answers=answers)))


def test_the_ladder_gives_the_organisers_bot_its_variable_and_all_its_matches_at_once(service):
    wait_until(lambda: stored_matches(service.out))
    assert max(map(int, (service.file.parent / "sizes").read_text().split())) == 24


def test_a_remote_bot_gets_what_the_organiser_allows_and_a_late_answer_costs_one_match(service):
    team = service.team()
    remote, sizes, late, ends = team.remote(concurrency=100), [], None, {}
    for message in remote.call:
        ends |= {end.match: end.fault for end in message.ended}
        decisions = list(message.decisions)
        sizes.append(len(decisions))
        if late is None and len(decisions) == 6:
            late = decisions.pop()
            answer(remote, decisions)
            time.sleep(4)
            answer(remote, [late])
        elif decisions:
            answer(remote, decisions)
        if late and late.match in ends and len(ends) >= 6:
            break
    remote.leave()
    assert max(sizes) == 6
    assert [match for match, fault in ends.items() if fault] == [late.match]


def test_leaving_costs_a_remote_bot_only_the_matches_that_it_was_told_of(service):
    team = service.team()
    remote = team.remote(concurrency=4)
    remote.play(until=lambda: len(remote.started) - len(remote.ended) == 4)
    remote.leave()
    faults = wait_until(lambda: of_team(team, stored_faults(service.out)))
    seats = [seat for match in stored_matches(service.out) for seat in match.seats]
    assert len(of_team(team, seats)) == len(remote.started)
    assert 1 <= len(faults) <= 4
