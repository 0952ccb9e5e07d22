"""Turns a table with a row for each game of two players into one with a row for each seat."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from leaderboards.files.headings import GameColumns, ask_for_order, simplify
from leaderboards.files.table import BadTable, Column, Table, is_missing, listed, quoted
from leaderboards.output.words import counted
from leaderboards.rating.results import Flags, Floats

# A game's result is the sign of the first player's lead, or NaN if the game was not finished.
_FIRST, _TIE, _SECOND, _UNREADABLE = 1.0, 0.0, -1.0, np.inf

_TIE_WORDS = re.compile(r"tie(d|\W.*)?|drawn?|both.?bad|[dx=½]|1/2|0[.,]5")
_UNFINISHED_WORDS = frozenset(
    {"*", "unfinished", "aborted", "abandoned", "cancelled", "canceled", "postponed"}
)
_POINTS = r"(\d{1,9}(?:[.,]\d+)?|½|1/2)"
_SCORE_LINE = re.compile(rf"{_POINTS} ?[-:\N{{EN DASH}}\N{{EM DASH}}] ?{_POINTS}")
_TRUE = frozenset({"true", "t", "yes", "y", "1", "1.0"})
_UNKNOWN_PLAYER = "?"


@dataclass(frozen=True, eq=False)
class _Reading:
    """One way to read the results of a file."""

    columns: Sequence[str]
    result: Floats
    description: str
    has_scores: bool = False


def to_seats(games: Table, found: GameColumns, blank_is_tie: bool | None) -> tuple[Table, str]:
    """Returns the table of seats, and a few sentences that say how the file was read.

    `blank_is_tie` says whether a blank winner is a tie or an unfinished game, if the user said so.
    """
    reading = _agreed_reading(games, found, blank_is_tie)
    first, second = (games.columns[name] for name in found.players)
    unknown = first.where(_UNKNOWN_PLAYER.__eq__) | second.where(_UNKNOWN_PLAYER.__eq__)
    unfinished = np.isnan(reading.result)
    keep = ~(unfinished | unknown)
    games, result = games.take(keep), reading.result[keep]

    def both(names: Sequence[str]) -> Column:
        return games.columns[names[0]].then(games.columns[names[1]])

    count = len(result)
    seat = np.arange(2, dtype=np.int32).repeat(count)
    seats = {
        "match": Column(list(map(str, range(count))), np.tile(np.arange(count), 2)),
        "seat": Column(["0", "1"], seat),
        "bot": both(found.players),
        "rank": Column(["1", "2"], np.concatenate([result < 0, result > 0]).astype(np.int32)),
    }
    if found.has_roles:
        neutral = np.tile(_any_true(games, found.neutral), 2)
        seats["role"] = Column([*found.sides, ""], np.where(neutral, 2, seat))
    if "same_game" in games.columns:
        seats["same_game"] = both(["same_game"] * 2)
    if "pair_id" in games.columns:
        seats["group"] = both(["pair_id"] * 2)
    if "loser_fault" in games.columns:
        is_forfeit = np.tile(games.columns["loser_fault"].where(bool), 2)
        seats["fault"] = Column(["", "yes"], seats["rank"].codes * is_forfeit)
    if reading.has_scores:
        seats["score"] = both(reading.columns)
    roles = "which are roles" if found.has_roles else "which are not roles"
    sentences = [
        f"The players are in {listed(found.players)}, {roles}.",
        reading.description,
        *_left_out(unfinished, "no result"),
        *_left_out(unknown & ~unfinished, f'a player called "{_UNKNOWN_PLAYER}"'),
    ]
    # Both seats of a game come together, so that an error names the first line that has it.
    by_game = np.arange(2 * count).reshape(2, count).T.ravel()
    return Table(seats, np.tile(games.lines, 2)).take(by_game), " ".join(sentences)


def refuse_level_scores(found: GameColumns, read: Callable[[Sequence[str]], Table]) -> None:
    """A "winner" with the loser's score may have drawn, or may have won a tie-break."""
    if any(map(_is_tie_flag, found.tie_marks)):
        return
    for names in found.unused_scores:
        try:
            games = read([*found.players, *names])
            if len(names) == 2:
                level = _from_scores(games, names).result == _TIE
            else:
                level = games.columns[names[0]].floats(_score_line) == _TIE
        except BadTable:
            continue  # The file doesn't need these columns, so they may hold anything.
        if level.any():
            raise BadTable(
                f"line {games.lines[level.argmax()]}: the game has a winner, but the scores in "
                f"{listed(names)} are equal. Use --result {quoted(','.join(names))} if such games "
                f"are ties, or --result {quoted(found.players[0])} if they are wins."
            )


def _left_out(games: Flags, reason: str) -> Iterator[str]:
    if count := int(games.sum()):
        yield f"Left out {counted(count, 'game')} with {reason}."


def _any_true(games: Table, names: Sequence[str]) -> Flags:
    found = np.zeros(len(games.lines), dtype=np.bool_)
    for name in names:
        found |= games.columns[name].map(str.casefold).where(_TRUE.__contains__)
    return found


def _agreed_reading(games: Table, found: GameColumns, blank_is_tie: bool | None) -> _Reading:
    """Reads every column that may hold the result. Those that can be read must agree."""
    if not found.results:
        return _winner_first(games, found)
    readings, errors = [], []
    for names in found.results:
        try:
            if len(names) == 2:
                readings.append(_from_scores(games, names))
            else:
                readings.append(_from_one_column(games, names[0], found, blank_is_tie))
        except BadTable as error:
            errors.append(error)
    if not readings:
        raise errors[0]
    # A column that is blank where another has a result is only less complete.
    best = min(readings, key=lambda reading: np.count_nonzero(np.isnan(reading.result)))
    for other in readings:
        _check_agreement(games, best, other)
    return best


def _check_agreement(games: Table, one: _Reading, other: _Reading) -> None:
    flags = [f"--result {quoted(','.join(reading.columns))}" for reading in (one, other)]
    games.refuse(
        ~np.isnan(other.result) & (one.result != other.result),
        lambda _: (
            f"the result in {listed(one.columns)} differs from the one in {listed(other.columns)}. "
            f"Choose with {' or '.join(flags)}."
        ),
    )


def _winner_first(games: Table, found: GameColumns) -> _Reading:
    tied = _any_true(games, [name for name in found.tie_marks if _is_tie_flag(name)])
    for name in found.tie_marks:
        tied |= games.columns[name].map(str.casefold).where(_TIE_WORDS.fullmatch)
    unless = f", unless {listed(found.tie_marks)} marks a tie" if found.tie_marks else ""
    description = f"The one in {quoted(found.players[0])} won{unless}."
    return _Reading((), np.where(tied, _TIE, _FIRST), description)


def _is_tie_flag(heading: str) -> bool:
    return simplify(heading).endswith(("draw", "tie"))


def _from_scores(games: Table, names: Sequence[str]) -> _Reading:
    first, second = map(games.numbers, names)
    games.refuse(
        np.isnan(first) != np.isnan(second),
        lambda _: f"only one of {listed(names)} is filled in. Fill in both, or neither.",
    )
    # Columns such as "winner_model_a" hold 1 for the winner, which is not a score.
    has_scores = not simplify(names[0]).startswith("winner")
    description = f"The higher number in {listed(names)} wins."
    return _Reading(names, np.sign(first - second), description, has_scores)


def _from_one_column(
    games: Table, name: str, found: GameColumns, blank_is_tie: bool | None
) -> _Reading:
    """Finds the one notation that fits the whole column, so that no cell is read by chance."""
    cells = games.columns[name].map(str.casefold)
    first, second = (games.columns[player].map(str.casefold) for player in found.players)
    is_first, is_second = _equal(cells, first), _equal(cells, second)
    blank = cells.where(is_missing) & ~is_first & ~is_second
    if blank_is_tie is None and simplify(name).startswith("winner"):
        games.refuse(
            blank,
            lambda _: (
                f"{quoted(name)} is blank, which may mean a tie or an unfinished game. "
                "Say which with --blank tie or --blank unfinished."
            ),
        )

    by_score = cells.floats(_score_line)
    if found.first_in_score is None:
        games.refuse(
            (np.abs(by_score) == 1) & ~is_first & ~is_second,
            lambda row: (
                f"{quoted(cells[row])} in {quoted(name)} may start with either player's score. "
                + ask_for_order(found.players)
            ),
        )
    elif found.first_in_score == found.players[1]:
        by_score = -by_score

    def read(words: Mapping[str, float]) -> Floats:
        result = cells.floats(lambda cell: _result(cell, words))
        result = np.where(np.isnan(by_score), result, by_score)
        return np.where(blank, _TIE if blank_is_tie else np.nan, result)

    # When a player meets itself, its name doesn't tell which seat won.
    by_name = np.select(
        [is_first & is_second, is_first, is_second], [np.nan, _FIRST, _SECOND], read({})
    )
    notation = "the winner's name" if (is_first | is_second).any() else "a result such as 1-0"
    results = {notation: by_name} | {
        notation: read(words) for notation, words in _notations(name, found).items()
    }
    notation = min(results, key=lambda key: np.count_nonzero(results[key] == _UNREADABLE))
    games.refuse(
        results[notation] == _UNREADABLE,
        lambda row: (
            f"{quoted(games.columns[name][row])} in {quoted(name)} is not a result. Write the "
            f"winner's name, its column (such as {quoted(found.players[0])}), tie, 1-0 or 0-1, in "
            "the same way in every row. To read another column, use --result COLUMN."
        ),
    )
    return _Reading([name], results[notation], f"{quoted(name)} holds {notation}.")


def _equal(one: Column, other: Column) -> Flags:
    codes = one.then(other).codes.reshape(2, len(one.codes))
    equal: Flags = codes[0] == codes[1]
    return equal


def _notations(name: str, found: GameColumns) -> dict[str, dict[str, float]]:
    """Returns the words that may stand for each player, under a description of the notation."""
    columns: dict[str, float] = {}
    for heading, side, result in zip(found.players, found.sides, (_FIRST, _SECOND), strict=True):
        columns |= dict.fromkeys((simplify(heading), side, f"{side}win", f"{side}wins"), result)
    for index in (0, -1):  # H and A stand for home and away, and A and B for model_a and model_b.
        one, other = (side[index:][:1] for side in found.sides)
        if one != other:
            columns |= {one: _FIRST, other: _SECOND}
            break
    notations = {
        "the winner's column": columns,
        "1 or 2 for the winner": {"1": _FIRST, "2": _SECOND},
    }
    # In a "winner" column, 0 could mean the first player, the second player or a tie.
    if not simplify(name).startswith("winner"):
        words = dict.fromkeys(("1", "w", "win", "won"), _FIRST)
        words |= dict.fromkeys(("0", "l", "loss", "lose", "lost"), _SECOND)
        notations[f"the result for {quoted(found.players[0])}"] = words
    return notations


def _score_line(cell: str) -> float:
    """Returns the sign of the first number's lead in a cell such as 3-1, or NaN for other cells."""
    if line := _SCORE_LINE.fullmatch(cell):
        first, second = (
            0.5 if points in ("½", "1/2") else float(points.replace(",", "."))
            for points in line.groups()
        )
        return float(np.sign(first - second))
    return np.nan


def _result(cell: str, words: Mapping[str, float]) -> float:
    if _TIE_WORDS.fullmatch(cell):
        return _TIE
    if cell in _UNFINISHED_WORDS:
        return np.nan
    whole = re.fullmatch(r"(\d)(?:[.,]0+)?", cell)
    # Simplifying a number would turn -1 into 1.
    word = whole[1] if whole else simplify(cell) if cell[:1].isalpha() else cell
    return words.get(word, _UNREADABLE)
