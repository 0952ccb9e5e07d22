"""One match of a game that is a program, as a State that the referee plays like any other."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cache
from itertools import chain
from typing import Any, Self, cast

from copsarena.v1.program_pb2 import Program
from engine.chance import Chance
from engine.game import Board, format_option
from engine.hangs import keeps_own_time
from engine.limits import FRAMING_BYTES, MAX_PART_BYTES
from engine.program import blame, protocol, reading
from engine.program.blame import Retrial
from engine.program.game import ProgramGame
from engine.program.process import Process, ProgramFailed
from engine.program.protocol import Answers, Step
from engine.state import IllegalAction, Outcome, Question, Refusal, State

CONTROL_CHARACTERS = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029]")
"""All but the tab and the line feed. Some languages end a line at several of these."""
_MAX_SHOWN_BYTES = 4 << 20
_MAX_ANSWERED_BYTES = 128 << 10
"""Past these two limits the log leaves lines out, so that no long answer can fail a match."""
_MAX_SENT_BYTES = MAX_PART_BYTES - _MAX_ANSWERED_BYTES
_MAX_REASON_CHARS = 500
_HARMFUL = "gave an answer that the game had not listed, and the game failed on it"
_HARMFUL_LATER = "gave answers that the game had not listed, and the game failed because of one"
_TRIES_AFTER_A_CRASH, _TRIES_AFTER_A_HANG = 24, 2
"""How many other answers are tried, to see whether the program fails whatever it is told."""


class ProgramState(State[str]):
    """A move is the text of an answer. A seat that the program refuses is not asked again."""

    _process: Process | None = None

    @keeps_own_time
    def __init__(self, board: Board, chance: Chance, start: str = "") -> None:
        """`start` repeats the first lines of another match."""
        super().__init__(board, chance)
        self._game = cast(ProgramGame, board.game)
        self._seats = _by_name(board.seats)
        self._settings = {name: format_option(value) for name, value in board.options.items()}
        self._step = Step()
        self._written: list[str] = []
        """All that the program was told in this match, so that another process can catch up."""
        self._given: list[Answers] = []
        self._unlisted: dict[int, str] = {}
        """For each seat that has given an answer that was no option, the last such answer."""
        self._unread: list[list[str]] = [[] for _ in range(board.seats)]
        self._shown: list[str] = []
        self._room_for_lines: dict[int | None, int] = dict.fromkeys(
            range(board.seats), _MAX_SENT_BYTES
        )
        self._room_for_lines[None] = _MAX_SHOWN_BYTES
        self._room_for_answers = [_MAX_ANSWERED_BYTES] * board.seats
        self._scores: dict[int, float] = {}
        self._last_answers: dict[int, str] = {}
        self._refusals: dict[int, Refusal] = {}
        self._begin(start or self._start_lines())
        self._first_shown = self._shown

    def role(self, seat: int) -> str:
        return self._game.role_of_seat[seat]

    def setup(self, seat: int) -> Program.Setup:
        return Program.Setup(settings=map("=".join, self._settings.items()), rules=self._game.rules)

    def view(self, seat: int | None) -> Program.View:
        if seat is None:
            lines = self._shown or chain.from_iterable(self._unread)
            return Program.View(lines=lines, first_lines=self._first_shown)
        return Program.View(
            lines=self._unread[seat],
            answer_lines=self._step.asked.count(seat),
            answer_end=self._game.answer_end,
        )

    def ask(self) -> list[Question[str]]:
        return [
            Question(seat, options, open=True)
            for seat, options in self._options.items()
            if seat not in self._refusals
        ]

    @keeps_own_time
    def play(self, answers: Sequence[Sequence[str]]) -> None:
        given, texts = iter(answers), {}
        for seat, options in self._options.items():
            if seat in self._refusals:
                texts[seat] = self.chance.choice(f"answers for {seat}", options)
            else:
                texts[seat] = self._last_answers[seat] = next(given)[0]
                event = Program.Event(answer=texts[seat]).SerializeToString()
                self._room_for_answers[seat] -= len(event) + FRAMING_BYTES
                if self._room_for_answers[seat] >= 0:
                    self.log.append((event, (seat,)))
            if texts[seat] not in options or not self._has_options(seat):
                self._unlisted[seat] = texts[seat]
            self._unread[seat] = []
        self._given.append(texts)
        asked = self._step
        try:
            self._check_length()
            self._take(self._answer(texts))
        except ProgramFailed as failure:
            self._fail(failure, fatal=False)
            self._refuse_earlier(asked)
            if not self._refusals:
                raise
            # Otherwise a seat could cancel the match by forfeiting it.
            self._end([1] * self.board.seats, is_cut_short=True)

    @staticmethod
    def action(move: str) -> Program.Action:
        return Program.Action(text=move)

    @keeps_own_time
    def accept(self, seat: int, action: Any) -> str:
        text: str = action.text
        if found := CONTROL_CHARACTERS.search(text):
            raise IllegalAction(f"an answer can't hold the control character {found[0]!r}")
        lines, wanted = text.split("\n"), self._step.asked.count(seat)
        if end := self._game.answer_end:
            if [line.strip() == end for line in lines] != [*[False] * (len(lines) - 1), True]:
                raise IllegalAction(f'the last line of an answer, and no other, must be "{end}"')
        elif len(lines) != wanted:
            raise IllegalAction(f"the answer has {len(lines)} lines instead of {wanted}")
        if text in self._options[seat] or not self.splits_lines():
            return text
        if (tidy := reading.in_form_of(text, self._options[seat])) is None:
            raise IllegalAction(
                "this game's program does not read whole lines, so an answer may differ from an "
                "option only in its whole numbers"
            )
        return tidy

    def splits_lines(self) -> bool:
        """Whether the program could take one answer for several. It is tried when first needed."""
        game, processes = self._game, self._game.processes
        if processes.splits_lines is None:
            processes.splits_lines = reading.splits_lines(
                processes, self._written[0], self._seats, game.usual_options, game.answer_end
            )
        return processes.splits_lines

    def clone(self) -> Self:
        raise NotImplementedError("A match of a game that is a program can't be copied.")

    def _close(self) -> None:
        process, self._process = self._process, None
        if process:
            self._game.processes.discard(process)

    __del__ = _close

    def _start_lines(self) -> str:
        board, game = self.board, self._game
        seed = self.chance.below("seed", 1 << game.seed_bits)
        path = "-" if board.map is None else game.processes.map_path(board.map, board.start.name)
        return protocol.start_lines(board.seats, seed, path, self._settings)

    def _check_length(self) -> None:
        if len(self._given) > self._game.max_steps:
            raise ProgramFailed(
                f"did not end a match within {self._game.max_steps:,} steps. "
                "Give the game a limit on its turns, or raise max_steps in game.toml",
                is_hang=True,
            )

    def _begin(self, start: str) -> None:
        processes = self._game.processes
        self._process = process = processes.take()
        try:
            try:
                step = self._say(start)
            except ProgramFailed:
                if not process.has_played:
                    raise
                step = self._say_to_new_process(start)  # A program may exit after each match.
                processes.may_reuse = False
            self._written.append(start)
            self._take(step)
        except ProgramFailed as failure:
            self._fail(failure, fatal=True)

    def _say(self, text: str) -> Step:
        assert self._process is not None
        return protocol.read_step(self._process.exchange(text), self._seats)

    def _say_to_new_process(self, text: str) -> Step:
        self._close()
        self._process = self._game.processes.take(new=True)
        for earlier in self._written:
            self._say(earlier)
        return self._say(text)

    def _fail(self, failure: ProgramFailed, *, fatal: bool) -> None:
        if self._process and not failure.log:
            failure.log = self._process.log_tail()
        self._close()
        if fatal:
            raise failure

    def _answer(self, answers: Answers) -> Step:
        text = protocol.answer_lines(self._step.asked, answers)
        try:
            step = self._say(text)
        except ProgramFailed as failure:
            self._fail(failure, fatal=False)
            self._given[-1] = self._refuse_harmful(answers, failure)
            text = protocol.answer_lines(self._step.asked, self._given[-1])
            step = self._say_to_new_process(text)
        self._written.append(text)
        return step

    def _refuse_harmful(self, answers: Answers, failure: ProgramFailed) -> Answers:
        """Refuses the seats whose answers made the program fail, and returns others for them.

        It raises `failure` if there is no way to go on. An answer that the program listed is never
        to blame, and one of game.toml's is only if the program survives another.
        """

        def survives(tried: Answers) -> bool:
            with suppress(ProgramFailed):
                self._say_to_new_process(protocol.answer_lines(self._step.asked, tried))
                return True
            return False

        listed, options = self._step.options, self._options
        suspects = [s for s, text in answers.items() if s not in listed or text not in options[s]]
        if not suspects:
            raise failure
        substitutes = {seat: self._substitutes(seat, answers) for seat in suspects}
        tries = _TRIES_AFTER_A_HANG if failure.is_hang else _TRIES_AFTER_A_CRASH
        harmless = blame.harmless_answers(answers, substitutes, tries, survives)
        if harmless is None:
            raise failure
        guilty = blame.harmful_seats(answers, harmless, survives)
        if not (guilty or survives(answers)):  # Only some answers together do the harm.
            guilty = [s for s in suspects if answers[s] == self._unlisted.get(s)]
        for seat in guilty:
            self._refuse(seat, _HARMFUL, is_failure=True)
        return {**answers, **{seat: harmless[seat] for seat in guilty}}

    def _refuse_earlier(self, asked: Step) -> None:
        """Refuses the seats whose unlisted answers have led to a failure that ends the match."""
        guilty = blame.earlier_culprits(list(self._unlisted), self._retry)
        # If a change by any seat avoids the failure, it is the position that the game fails in.
        for seat in guilty if len(guilty) < self.board.seats else ():
            quoted = repr(self._unlisted[seat][:_MAX_REASON_CHARS])
            self._refusals.setdefault(seat, Refusal(_HARMFUL_LATER, quoted, False, True))
        if not (guilty or self._refusals) and asked is self._step:
            # No answer is known to be harmless, so the last ones can't be cleared.
            for seat, text in self._given[-1].items():
                if seat not in asked.options and text == self._unlisted.get(seat):
                    self._refuse(seat, _HARMFUL, is_failure=True)

    def _retry(self, replaced: Collection[int]) -> Retrial:
        """Plays the match again, with other answers in place of these seats' unlisted ones."""
        kept, twin = self._unlisted.keys() - replaced, None
        spare = [text for step in self._given for s, text in step.items() if s not in replaced]
        try:
            twin = ProgramState(self.board, self.chance, self._written[0])
            for given in self._given:
                if twin.outcome:
                    return Retrial.ENDS_EARLIER
                texts = {}
                for seat, options in twin._options.items():
                    text, has_options = given.get(seat), twin._has_options(seat)
                    if text is None or not (seat in kept or (has_options and text in options)):
                        text = options[0] if has_options or not spare else spare[0]
                    texts[seat] = text if twin._fits(seat, text) else options[0]
                twin._given.append(texts)
                twin._check_length()
                twin._take(twin._say(protocol.answer_lines(twin._step.asked, texts)))
        except ProgramFailed:
            return Retrial.FAILS
        finally:
            if twin:
                twin._close()
        return Retrial.PASSES

    def _has_options(self, seat: int) -> bool:
        return bool(seat in self._step.options or self._game.usual_options)

    def _fits(self, seat: int, text: str) -> bool:
        return bool(self._game.answer_end) or text.count("\n") + 1 == self._step.asked.count(seat)

    def _substitutes(self, seat: int, answers: Answers) -> list[str]:
        """Other answers for a seat. Where no options are known, those that the game has taken."""
        texts = self._options[seat]
        if not self._has_options(seat):
            earlier = [given[seat] for given in self._given[:-1] if seat in given]
            texts = [*earlier[-1:], *answers.values(), *texts]
        return list(dict.fromkeys(text for text in texts if self._fits(seat, text)))

    def _refuse(self, seat: int, detail: str, *, is_failure: bool = False) -> None:
        answer = self._last_answers.get(seat)
        was_listed = answer in self._step.options.get(seat, ())
        quoted = None if answer is None else repr(answer[:_MAX_REASON_CHARS])
        self._refusals.setdefault(seat, Refusal(detail, quoted, was_listed, is_failure))

    def _take(self, step: Step) -> None:
        shown: list[str] = []
        for seat, line in step.told:
            event = Program.Event(line=line).SerializeToString()
            self._room_for_lines[seat] -= len(event) + FRAMING_BYTES
            if self._room_for_lines[seat] >= 0:
                self.log.append((event, () if seat is None else (seat,)))
            elif seat is not None:
                raise ProgramFailed(f"sent seat {seat} over {_MAX_SENT_BYTES >> 10} KiB in a match")
            (shown if seat is None else self._unread[seat]).append(line)
        self._shown = shown or self._shown
        self._scores |= step.scores
        for seat, reason in step.illegal.items():
            reason = reason.strip()[:_MAX_REASON_CHARS].rstrip(".") or "it gave no reason"
            self._refuse(seat, f"gave an answer that the game refused: {reason}")
        self._step = step
        usual, end = self._game.usual_options, self._game.answer_end
        self._options = {seat: step.options_of(seat, usual, end) for seat in step.asked}
        if step.ranks is not None:
            self._end(step.ranks)

    def _end(self, ranks: Sequence[float], *, is_cut_short: bool = False) -> None:
        seats, scoring, scores = range(self.board.seats), self.board.scoring, None
        if is_cut_short:
            scores = [self._scores.get(seat, scoring.lowest) for seat in seats] if scoring else None
        elif self._scores or scoring or not ranks:
            if missing := [seat for seat in seats if seat not in self._scores]:
                lacks = "score" if ranks else "rank and no score"
                raise ProgramFailed(f"ended a match with no {lacks} for seat {missing[0]}")
            scores = [self._scores[seat] for seat in seats]
            ranks = ranks or [-score for score in scores]
        if any(ranks[seat] != ranks[slot[0]] for slot in self.board.slots for seat in slot):
            raise ProgramFailed("gave different ranks to the seats of one side")
        order = sorted(set(ranks))
        sides = self._game.side_of_seat[: len(seats)]
        places = [1 + order.index(rank) for rank in ranks]
        self.outcome = Outcome(sides, places, len(self._written) - 1, scores)
        process, self._process = self._process, None
        if process:
            self._game.processes.give_back(process)


@cache
def _by_name(seats: int) -> dict[str, int]:
    return {str(seat): seat for seat in range(seats)}
