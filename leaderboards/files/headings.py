"""Finds the columns of a file with a row for each game, by their usual headings."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from leaderboards.files.table import BadTable, listed, quoted

_CHESS = ("white", "black")
_ROLE_PAIRS = [_CHESS, ("home", "away"), ("home", "visitor")]
_NUMBERED = ("player", "model", "team", "bot", "p")
_WINNER_AND_LOSER = ("winner", "loser")
_PAIRS = [
    *_ROLE_PAIRS,
    *((word + one, word + other) for word in _NUMBERED for one, other in ("12", "ab")),
    ("left", "right"),
    _WINNER_AND_LOSER,
]
# These are in order of preference. For example, "winner_name" is used before "winner_id".
_NAME_FORMS = ("{}", "{}name", "{}team", "team{}", "{}teamname", "{}player", "{}username", "{}id")
_SCORE_FORMS = ("{}score", "score{}", "{}goals", "goals{}", "{}points", "points{}", "{}teamscore")
_FOOTBALL_SCORES = ("fthg", "ftag")
_WINNERS = ("winner", "winnername", "winnerid")
_ONE_COLUMN_RESULTS = (*_WINNERS, "result", "outcome", "score", "ftr", "ft")
_TIE_MARKS = ("draw", "tie", "isdraw", "istie", "result", "outcome")


def simplify(text: str) -> str:
    """Returns the letters and digits in lower case, so that "Player 1" equals "player_1"."""
    return re.sub(r"[\W_]", "", text.casefold())


@dataclass(frozen=True)
class GameColumns:
    """The headings that matter, as the file writes them."""

    players: tuple[str, str]
    sides: tuple[str, str]
    """The plain words for the two players, such as home and away."""
    results: Sequence[tuple[str, ...]]
    """Each is one column that may hold the result, or two that may hold the scores."""
    tie_marks: Sequence[str]
    """The columns that may say that a game between a "winner" and a "loser" was a tie."""
    neutral: Sequence[str]
    """The column that says that neither team was at home, if there is one."""
    first_in_score: str | None
    """The player column whose number is first in a result such as 3-1, or None if it is unclear."""
    unused_scores: Sequence[tuple[str, ...]]
    """The columns that may hold the scores of a "winner" and a "loser"."""

    @property
    def has_roles(self) -> bool:
        return self.sides in _ROLE_PAIRS

    @property
    def wanted(self) -> list[str]:
        results = (name for result in self.results for name in result)
        return list(dict.fromkeys([*self.players, *results, *self.tie_marks, *self.neutral]))


def has_players(headings: Sequence[str], players: Sequence[str]) -> bool:
    """Whether these are the headings of a file with a row for each game."""
    by_key = _by_key(headings)
    return all(simplify(name) in by_key for name in players) if players else any(_pairs(by_key))


def find_columns(
    headings: Sequence[str], players: Sequence[str], result: Sequence[str]
) -> GameColumns:
    """`players` and `result` are the columns that the user chose, or are empty."""
    by_key = _by_key(headings)
    names, sides = _players(headings, players)
    results = list(_results(by_key, sides))
    first = _first_in_score(headings, players, names)
    tie_marks, unused_scores = [], []
    if result:
        chosen = _chosen(headings, result, "--result")
        if len(chosen) == 2:
            usual = [pair for pair in results if set(pair) == set(chosen) and not players]
            chosen = usual[0] if usual else _in_order_of(names, chosen, first)
        results = [chosen]
    elif sides == _WINNER_AND_LOSER:
        unused_scores = [found for found in results if simplify(found[0]) not in _WINNERS]
        results, tie_marks = [], [by_key[key] for key in _TIE_MARKS if key in by_key]
    elif not results:
        raise BadTable(
            f"the players are in {listed(names)}, but no column has a usual heading for the "
            f"result. {describe_columns(headings)} Name the result's column with --result COLUMN, "
            "or the two players' scores with --result COLUMN,COLUMN."
        )
    neutral = [by_key["neutral"]] if sides[0] == "home" and "neutral" in by_key else []
    # A chess result has white first, wherever the columns are.
    first = names[0] if sides == _CHESS else first
    return GameColumns(names, sides, results, tie_marks, neutral, first, unused_scores)


def ask_for_order(players: tuple[str, str]) -> str:
    flags = (f"--players {quoted(','.join(names))}" for names in (players[::-1], players))
    return f"Say whose score is first with {' or '.join(flags)}."


def describe_columns(headings: Sequence[str]) -> str:
    return f"The columns are {listed([heading for heading in headings if heading])}."


def _by_key(headings: Sequence[str]) -> dict[str, str]:
    return {simplify(heading): heading for heading in reversed(headings)}


def _chosen(headings: Sequence[str], names: Sequence[str], flag: str) -> tuple[str, ...]:
    by_key = _by_key(headings)
    for name in names:
        if simplify(name) not in by_key:
            raise BadTable(
                f"{flag} names {quoted(name)}, but there is no such column. "
                + describe_columns(headings)
            )
    return tuple(name if name in headings else by_key[simplify(name)] for name in names)


def _pairs(by_key: dict[str, str]) -> Iterator[tuple[tuple[str, str], tuple[str, str]]]:
    """Yields the headings of each pair of name columns, with the plain words for them."""
    for sides in _PAIRS:
        for form in _NAME_FORMS:
            one, other = map(form.format, sides)
            if one in by_key and other in by_key:
                yield (by_key[one], by_key[other]), sides
                break


def _players(
    headings: Sequence[str], chosen: Sequence[str]
) -> tuple[tuple[str, str], tuple[str, str]]:
    if chosen:
        one, other = _chosen(headings, chosen, "--players")
        usual = _pairs(_by_key([one, other]))
        # A usual pair keeps its own order, because results such as 1 and 2 refer to that order.
        return next(usual, ((one, other), (simplify(one), simplify(other))))
    pairs = list(_pairs(_by_key(headings)))
    # Beside another pair, a "winner" column is the result.
    pairs = [pair for pair in pairs if pair[1] != _WINNER_AND_LOSER] or pairs
    if len(pairs) > 1:
        raise BadTable(
            f"the players may be in {', or in '.join(listed(names) for names, _ in pairs)}. "
            f"Choose with --players {quoted(','.join(pairs[0][0]))}."
        )
    return pairs[0]


def _first_in_score(
    headings: Sequence[str], chosen: Sequence[str], players: tuple[str, str]
) -> str | None:
    """A file that has away before home may write its scores in either order."""
    if chosen:
        return _chosen(headings, chosen, "--players")[0]
    return players[0] if headings.index(players[0]) < headings.index(players[1]) else None


def _in_order_of(
    players: tuple[str, str], scores: tuple[str, ...], first: str | None
) -> tuple[str, ...]:
    if first is None:
        raise BadTable(
            f"{quoted(scores[0])} may be either player's score. {ask_for_order(players)}"
        )
    return scores if first == players[0] else scores[::-1]


def _results(by_key: dict[str, str], sides: tuple[str, str]) -> Iterator[tuple[str, ...]]:
    words = [sides, *([("1", "2"), ("a", "b")] if sides[0][-1] in "1a" else [])]
    scores = [tuple(map(form.format, pair)) for pair in words for form in _SCORE_FORMS]
    won = tuple(map("winner{}".format, sides))
    for keys in [*scores, _FOOTBALL_SCORES, won, *((key,) for key in _ONE_COLUMN_RESULTS)]:
        if all(key in by_key for key in keys):
            yield tuple(by_key[key] for key in keys)
