"""Says what each role is worth, from the fitted advantage terms."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from leaderboards.rating.fit import Fit
from leaderboards.rating.leaderboard import Advantage, RoleMatchup
from leaderboards.rating.matrices import cross, incidence
from leaderboards.rating.model import Model
from leaderboards.rating.results import Floats
from leaderboards.rating.scale import Z95

_NO_ROLE = "no role"
_MAX_MATCHUPS = 12


def advantages(
    roles: Sequence[str], model: Model, fitted: Fit, gap_sd: Floats
) -> Iterator[Advantage]:
    """Compares each term with one base term: the commonest, and of those the weakest."""
    counts = Counter(term.role for term in model.terms)
    names = {
        index: _name(roles[role], seats if counts[role] > 1 else None)
        for index, (role, seats) in enumerate(model.terms, model.players)
    }
    pools: dict[int, list[int]] = {}
    for term in sorted(names, key=names.__getitem__):
        pools.setdefault(int(fitted.pool[term]), []).append(term)
    for pool in pools.values():
        base = min(pool, key=lambda term: (-fitted.groups[term], round(float(fitted.elo[term]), 4)))
        for term in pool:
            if term != base:
                elo = float(fitted.elo[term] - fitted.elo[base])
                margin = float(Z95 * gap_sd[term, base])
                yield Advantage(names[term], names[base], elo, elo - margin, elo + margin)


def term_values(roles: Sequence[str], model: Model, known: Sequence[Advantage]) -> list[float]:
    """The Elo of each of the model's terms, by the advantages that were found on its board."""
    elo = {advantage.role: advantage.elo for advantage in known}
    return [
        elo.get(_name(roles[role], seats), elo.get(_name(roles[role], None), 0))
        for role, seats in model.terms
    ]


def _name(role: str, seats: int | None) -> str:
    return (role or _NO_ROLE) + (f" ×{seats}" if seats else "")


def matchups(roles: Sequence[str], model: Model, fitted: Fit, gap_sd: Floats) -> list[RoleMatchup]:
    """Compares the terms that were dealt in the same match, the commonest pairs first."""
    outcomes, first = model.outcomes, model.players
    dealt = incidence(outcomes.seat_outcome, model.seat_parameters[1] - first, len(model.terms))
    together = np.triu(cross(dealt, outcomes.count, dealt), 1)
    found = []
    for pair in np.argwhere(together) + first:
        weak, strong = sorted(pair, key=lambda term: round(float(fitted.elo[term]), 4))
        if fitted.pool[weak] == fitted.pool[strong]:
            role, over = model.terms[strong - first], model.terms[weak - first]
            matchup = RoleMatchup(
                role=roles[role.role] or _NO_ROLE,
                seats=role.seats,
                over=roles[over.role] or _NO_ROLE,
                over_seats=over.seats,
                elo=float(fitted.elo[strong] - fitted.elo[weak]),
                margin=float(Z95 * gap_sd[strong, weak]),
            )
            found.append((-together[*(pair - first)], matchup))
    return [matchup for _, matchup in sorted(found)[:_MAX_MATCHUPS]]
