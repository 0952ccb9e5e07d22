import asyncio

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc

from copsarena.v1.referee_pb2 import Answer, Answers, BotMessage, Hello
from copsarena.v1.referee_pb2_grpc import RefereeStub
from engine.catalog import parse_board
from engine.faults import FaultKind
from engine.referee import service
from engine.referee.clock import NO_CLOCK, TimeControl
from engine.referee.connection import RemoteBot
from engine.referee.match_loop import MatchLoop, MatchSpec
from engine.referee.service import serve_referee
from engine.referee.session import BotSession

BOARD = parse_board("higgins:max_rounds=3")


def with_referee(test):
    async def run():
        async with (
            serve_referee("127.0.0.1:0") as referee,
            grpc.aio.insecure_channel(referee.address) as channel,
        ):
            return await test(referee, channel)

    return asyncio.run(run())


async def join(channel, token):
    call = RefereeStub(channel).Play(metadata=[("authorization", f"Bearer {token}")])
    await call.write(BotMessage(hello=Hello()))
    return call


async def answer(call, decision):
    await call.write(BotMessage(answers=Answers(answers=[Answer(id=decision.id, choices=[0])])))


async def play_remotely(stream, limits, matches):
    played = {}
    session = BotSession(RemoteBot(stream), limits)
    specs = [MatchSpec(number, bytes([number]), [session, None]) for number in range(matches)]
    await MatchLoop(BOARD, specs, played.__setitem__).play()
    await session.close()
    return played


def test_it_is_healthy_and_lists_itself_by_reflection():
    async def ask(referee, channel):
        request = health_pb2.HealthCheckRequest(service="copsarena.v1.Referee")
        health = await health_pb2_grpc.HealthStub(channel).Check(request)
        listing = reflection_pb2.ServerReflectionRequest(list_services="")
        call = reflection_pb2_grpc.ServerReflectionStub(channel).ServerReflectionInfo(
            iter([listing])
        )
        return health.status, [s.name for s in (await call.read()).list_services_response.service]

    status, services = with_referee(ask)
    assert status == health_pb2.HealthCheckResponse.SERVING
    assert "copsarena.v1.Referee" in services


def test_a_token_opens_one_stream_only():
    async def join_twice(referee, channel):
        stream = referee.issue_token()
        first = await join(channel, stream.token)
        await stream.wait(60)
        second = RefereeStub(channel).Play(metadata=[("authorization", f"Bearer {stream.token}")])
        with pytest.raises(grpc.aio.AioRpcError) as refusal:
            await second.read()
        return refusal.value.code(), stream.closed, first.done()

    assert with_referee(join_twice) == (grpc.StatusCode.UNAUTHENTICATED, False, False)


def test_a_remote_bot_that_leaves_loses_the_matches_that_it_has_not_finished():
    async def leave_after_one(referee, channel):
        stream = referee.issue_token()
        call = await join(channel, stream.token)
        playing = asyncio.create_task(play_remotely(stream, NO_CLOCK, matches=3))
        while not (message := await call.read()).ended:
            await answer(call, message.decisions[0])
        call.cancel()
        return await playing

    faults = [
        [fault.kind for fault in match.faults] for match in with_referee(leave_after_one).values()
    ]
    assert sorted(faults) == [[], [FaultKind.CRASH], [FaultKind.CRASH]]


def test_a_remote_bots_late_answer_costs_that_match_and_is_not_used_for_the_next():
    async def be_late_once(referee, channel):
        stream = referee.issue_token()
        call = await join(channel, stream.token)
        limits = TimeControl(move_time=0.5, time_bank=0)
        playing = asyncio.create_task(play_remotely(stream, limits, matches=3))
        async for message in call:
            for decision in message.decisions:
                await asyncio.sleep(1.2 if decision.id == 1 else 0)
                await answer(call, decision)
        return await playing

    faults = [
        [fault.kind for fault in match.faults] for match in with_referee(be_late_once).values()
    ]
    assert faults == [[FaultKind.TIMEOUT], [], []]


def test_a_paused_local_bot_keeps_its_stream_although_it_answers_no_ping(monkeypatch):
    monkeypatch.setattr(service, "SERVER_OPTIONS", [("grpc.http2.ping_timeout_ms", 100)])

    async def pause_after_hello(referee, _):
        paused = asyncio.Event()

        async def copy(reader, writer, is_to_bot):
            while data := await reader.read(1 << 16):
                if not (is_to_bot and paused.is_set()):
                    writer.write(data)
            writer.close()

        async def relay(from_bot, to_bot):
            from_referee, to_referee = await asyncio.open_connection(*address.split(":"))
            await asyncio.gather(
                copy(from_bot, to_referee, False), copy(from_referee, to_bot, True)
            )

        async with (
            referee.private_address() as address,
            await asyncio.start_server(relay, "127.0.0.1") as proxy,
            grpc.aio.insecure_channel(f"127.0.0.1:{proxy.sockets[0].getsockname()[1]}") as channel,
        ):
            stream = referee.issue_token()
            call = RefereeStub(channel).Play(metadata=[("authorization", f"Bearer {stream.token}")])
            await call.initial_metadata()
            await asyncio.sleep(0.2)
            paused.set()
            await call.write(BotMessage(hello=Hello()))
            await stream.wait(60)
            await asyncio.sleep(0.6)
            return stream.idle, stream.closed

    assert with_referee(pause_after_hello) == (True, False)
