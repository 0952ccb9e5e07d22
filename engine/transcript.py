"""Describes a match in words, using its game's narrator."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from engine.game import Board
from engine.match import Answer, IllegalAnswer, Match
from engine.replay import BrokenReplay, Note, Replay
from engine.rulings import Ground
from engine.state import Audience, Outcome, State, seen_indexes
from engine.words import counted, listed


def narrate(replay: Replay, seat: int | None = None, *, decisions: bool = False) -> Iterator[str]:
    """A line for each event that the seat saw (all events for None). Secret ones are marked.

    Each of the seat's notes comes just before the events of its move. With `decisions`, so do
    the position and the options that the seat had.
    """
    match, told, answered = Match(replay.board, replay.deal), 0, Counter[int]()
    for asked, answer, note in replay.noted_answers(match):
        answered[asked] += 1
        if seat not in (None, asked) or not (note or decisions):
            continue
        yield from narrate_events(match.state, seat, told)
        told = len(match.state.log)
        if decisions:
            yield from ["", f"Decision {answered[asked]} of seat {asked}:"]
            yield from describe_decision(match, asked)
            yield f"  It chose: {describe_answer(match, asked, answer)}"
        if note:
            yield describe_note(note)
    yield from narrate_events(match.state, seat, told)
    yield from describe_ending(match)


def describe_ending(match: Match, seat: int | None = None) -> list[str]:
    """Why the match ended, where its events don't say. A fault is described with its details."""
    return [*describe_rulings(match), *filter(None, [match.state._ending(seat)])]


def describe_rulings(match: Match) -> list[str]:
    """A sentence for each resignation or adjudication."""
    return [
        ruling.describe(seat_name(match, ruling.seat))
        for ruling in match.rulings
        if ruling.ground is not Ground.FORFEITED
    ]


def seat_name(match: Match, seat: int) -> str:
    role = match.state.role(seat)
    # In other games the role may be a secret.
    return f"{role[0].upper()}{role[1:]}" if match.board.can_stop else f"Seat {seat}"


def describe_note(note: Note) -> str:
    return f"[note of seat {note.seat}] {note.text}"


def describe_decision(match: Match, seat: int, most_options: int | None = None) -> Iterator[str]:
    """Indented lines with the position that a waiting seat sees, and its options by index."""
    state, question, options = match.state, match.waiting[seat], describe_options(match, seat)
    yield f"  It was {state.role(seat)}, and saw:"
    view = match.board.game.narrator.view(state.setup(seat), state.view(seat))
    yield from (f"    {line}".rstrip() for line in view.splitlines())
    or_action = "any action, or for " * question.open
    yield f"  It was asked for {or_action}{question.picks} of {len(options)} options:"
    shown = options[:most_options]
    yield from (f"    {index}: {words}" for index, words in enumerate(shown))
    if len(options) > len(shown):
        yield f"    and {len(options) - len(shown)} more"


def describe_options(match: Match, seat: int) -> list[str]:
    state = match.state
    narrator, setup = match.board.game.narrator, state.setup(seat)
    return [narrator.action(setup, state.action(move)) for move in match.waiting[seat].options]


def describe_answer(match: Match, seat: int, answer: Answer) -> str:
    """A waiting seat's answer in words. It raises BrokenReplay if the answer is not legal."""
    game, options = match.board.game, match.waiting[seat].options
    try:
        choices, _ = match.check(seat, answer)
    except IllegalAnswer as error:
        raise BrokenReplay(f"seat {seat} {error}") from None
    actions = (one if isinstance(one, bytes) else match.encode(options[one]) for one in choices)
    setup = match.state.setup(seat)
    return "; ".join(game.narrator.action(setup, game.decode("Action", data)) for data in actions)


def narrate_events(state: State[Any], seat: int | None = None, since: int = 0) -> Iterator[str]:
    """Like `narrate`, for a match that may not be over. It starts at `state.log[since]`."""
    yield from story(state, seat, since).values()


def story(
    state: State[Any], seat: int | None = None, since: int = 0, *, is_playing: bool = False
) -> Mapping[int, str]:
    """The lines of `narrate_events`, by their indexes into `state.log`.

    A seat that `is_playing` is not told who else saw an event.
    """
    if (own := state._story(seat, since)) is not None:
        return own
    game, lines = state.board.game, {}
    setups = list(map(state.setup, range(state.board.seats)))
    for index in seen_indexes(state, seat, since):
        data, audience = state.log[index]
        witness = min(audience or [0]) if seat is None else seat
        sentence = game.narrator.event(setups[witness], game.decode("Event", data))
        lines[index] = sentence if is_playing else marked(sentence, audience, state.board)
    return lines


def marked(sentence: str, audience: Audience, board: Board) -> str:
    """The sentence, after the seats that saw its event, unless all of them did."""
    if audience is None or len(set(audience)) >= board.seats:
        return sentence
    if audience:
        return f"[seen by {_seats(audience)}] {sentence}"
    return board.game.narrator._unseen_label + sentence


def describe_outcome(outcome: Outcome) -> str:
    """Who won and after how long, and the scores if the game has any."""
    length = f"after {counted(outcome.turns, 'turn')}"
    winners: dict[str, list[int]] = {}
    for seat, (side, rank) in enumerate(zip(outcome.sides, outcome.ranks, strict=True)):
        if rank == min(outcome.ranks):
            winners.setdefault(side, []).append(seat)
    if len(set(outcome.ranks)) == 1:
        verdict = f"A draw {length}."
    else:
        held = {side: _seats(seats) for side, seats in winners.items()}
        names = listed([side if side == by else f"{side} ({by})" for side, by in held.items()])
        result = "Won by" if len(winners) == 1 else "A draw for first place between"
        verdict = f"{result} {names} {length}."
    if len(set(outcome.ranks)) > 2:
        verdict += f" Ranks by seat: {', '.join(map(str, outcome.ranks))}."
    if outcome.scores is not None:
        verdict += f" Scores by seat: {', '.join(f'{score:.10g}' for score in outcome.scores)}."
    return verdict


def _seats(seats: Collection[int]) -> str:
    return (
        f"{'seats' if len(seats) > 1 else 'seat'} {listed([str(seat) for seat in sorted(seats)])}"
    )
