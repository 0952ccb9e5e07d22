"""Asks a bot the decisions of a stored match again, to see where it fails or plays differently."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

from arena.config.settings import WorkerSettings
from arena.devtools.single_match import built_player
from arena.packages.archive import ArchiveStore
from arena.packages.origin import hosting_for
from arena.packages.version import BotVersion
from arena.worker.match_runner import open_runner
from engine.faults import forfeiting, format_answer, summarize_answer
from engine.match import RESIGN, Answer, Match
from engine.referee import probe
from engine.replay import Note, Replay
from engine.transcript import describe_answer, describe_decision


@dataclass(frozen=True)
class Questioning:
    """Which decisions to ask, and how to show the answers that differ from the stored ones."""

    replay: Replay
    seat: int
    faults: Mapping[int, int]
    """For each seat that faulted, how many decisions it had made before."""
    with_positions: bool
    show: Callable[[str], None]

    def first_random_decision(self) -> int | None:
        """Where random play took the seat, after its own or a partner's fault or resignation."""
        board, made = self.replay.board, Counter[int]()
        for seat in self.replay.decisions(match := Match(board, self.replay.deal)):
            if self.seat in forfeiting(board, match.resigned):
                return made[self.seat]
            if self.faults.get(seat) == made[seat] and self.seat in forfeiting(board, [seat]):
                return made[self.seat]
            made[seat] += 1
        return None


async def ask_again(
    settings: WorkerSettings, archives: ArchiveStore, package: BotVersion, asked: Questioning
) -> bool:
    """Shows each difference as it is found, and then a summary. Returns False after a fault."""
    replay, seat, name = asked.replay, asked.seat, package.name
    match, last = Match(replay.board, replay.deal), asked.first_random_decision()
    stored = ((answer, note) for own, answer, note in replay.noted_answers(match) if own == seat)
    verdict, passed, compared, differences = (
        f"Seat {seat} has no decision in this match.",
        True,
        0,
        0,
    )
    settings = replace(settings, notes=True, hosting=hosting_for([package], settings.hosting))
    async with open_runner(settings, archives.path, echo=True) as runner:
        session = await built_player(runner, package)
        async for reply in probe.ask_again(session, replay, seat):
            where = f"at its decision {reply.decision + 1}"
            if reply.failure:
                verdict, passed = f"{name} {reply.failure} ({reply.failure.kind}), {where}.", False
                break
            assert reply.answer is not None
            if reply.decision == last and (
                detail := _same_refusal(asked, match, stored, reply.answer)
            ):
                verdict, passed = f"{name} {detail} (illegal), {where}.", False
                break
            if reply.decision == last:
                summary = summarize_answer(replay.board.game, reply.answer)
                answer = "by resigning" if reply.answer is RESIGN else format_answer(summary)
                verdict = f"{name} did not fault. It answered {answer} {where}."
                break
            verdict, compared = f"{name} did not fault.", compared + 1
            then, old_note = next(stored)
            resigns = reply.answer is RESIGN
            if resigns or match.check(seat, then)[0] != match.check(seat, reply.answer)[0]:
                differences += 1
                now = reply.answer, "".join(session.notes.values())
                lines = _difference(match, asked, reply.decision, (then, _text(old_note)), now)
                asked.show("\n".join(lines))
        await session.close()
    if compared:
        asked.show(f"It differs from the stored moves in {differences} of {compared} decisions.")
    asked.show(verdict)
    return passed


def _same_refusal(
    asked: Questioning, match: Match, stored: Iterator[tuple[Answer, object]], answer: Answer
) -> str:
    """What a program said of this answer when it was played, if it refused it."""
    if answer is RESIGN or not (refusal := asked.replay.play().state._refusals.get(asked.seat)):
        return ""
    then, _ = next(stored)
    is_same = match.check(asked.seat, then)[1] == match.check(asked.seat, answer)[1]
    return refusal.detail if is_same else ""


def _text(note: Note | None) -> str:
    return note.text if note else ""


def _difference(
    match: Match, asked: Questioning, number: int, then: tuple[Answer, str], now: tuple[Answer, str]
) -> Iterator[str]:
    yield f"Decision {number + 1} of seat {asked.seat}:"
    if asked.with_positions:
        yield from describe_decision(match, asked.seat)
    for when, (answer, note) in {"stored:": then, "now:   ": now}.items():
        words = "resigns" if answer is RESIGN else describe_answer(match, asked.seat, answer)
        yield f"  {when} {words}  [note] {note}" if note else f"  {when} {words}"
