"""Bots for The Departed. Neither remembers anything: the view holds all that they use."""

from bots import Bot, Turn
from copsarena.v1.departed_pb2 import Departed

HONEST, CROOKED = Departed.IDENTITY_HONEST, Departed.IDENTITY_CROOKED
DETECTIVE, MASTERMIND = Departed.IDENTITY_DETECTIVE, Departed.IDENTITY_MASTERMIND
NEVER = -100.0


class KnownFacts:
    """What a view says for certain."""

    def __init__(self, view: Departed.View) -> None:
        self.view = view
        self.players = list(view.players)
        self.me = self.players[view.seat]
        self.police = self.me.side == Departed.SIDE_POLICE
        self.ours, self.theirs = (DETECTIVE, MASTERMIND) if self.police else (MASTERMIND, DETECTIVE)
        self.cards: list[dict[int, int]] = [
            {card.position: card.identity for card in p.cards} for p in self.players
        ]
        """For each seat and position, the identity, or 0 if it is unknown."""
        self.holder: dict[int, int] = {}
        """The seat that holds each leader, if that is known."""
        for seat, player in enumerate(self.players):
            for card in (*self.cards[seat].values(), *player.shuffled, player.wounded):
                if card in (DETECTIVE, MASTERMIND):
                    self.holder[card] = seat

    def at(self, spot: Departed.Spot) -> int:
        return self.cards[spot.seat][spot.position]


class Greedy(Bot):
    """Investigates until it finds the other side's leader, then takes a gun and shoots it."""

    def decide(self, turn: Turn) -> int:
        facts = KnownFacts(turn.view)
        return best(turn, [self.score(facts, option) for option in turn.options])

    def score(self, facts: KnownFacts, option: Departed.Action) -> float:
        target = facts.holder.get(facts.theirs)
        match option.verb:
            case Departed.VERB_SHOOT | Departed.VERB_AIM:
                return 3 if option.seat == target else -1
            case Departed.VERB_ARM:
                return -1 if target is None else 2
            case Departed.VERB_INVESTIGATE:
                return not facts.at(option.spots[0])
            case Departed.VERB_REVEAL:
                return facts.at(option.spots[0]) != facts.ours
            case Departed.VERB_USE:
                return NEVER
        return 0


class Odds(KnownFacts):
    """Adds how likely each seat is to be either leader, or a friend."""

    def __init__(self, view: Departed.View) -> None:
        super().__init__(view)
        self.friend = [self._friendliness(seat) for seat in range(len(self.players))]
        """For each seat, a number from 1 (surely a friend) to -1 (surely an enemy)."""
        self.is_ours, self.is_theirs = self._locate(self.ours, -1), self._locate(self.theirs, 1)

    def _friendliness(self, seat: int) -> float:
        if seat in self.holder.values():
            return 1 if seat == self.holder.get(self.ours) else -1
        cards = list(self.cards[seat].values())
        lead = cards.count(HONEST) - cards.count(CROOKED)
        leaning = lead / (2 if 0 in cards else abs(lead))  # Unknown cards are coin tosses.
        return leaning if self.police != self.players[seat].planted else -leaning

    def _locate(self, leader: int, hunters: int) -> list[float]:
        """The chance that each seat holds the leader. The aim of its enemies is a clue."""
        if leader in self.holder:
            return [seat == self.holder[leader] for seat in range(len(self.players))]
        weights = [float(list(cards.values()).count(0)) for cards in self.cards]
        for seat in self.holder.values():
            weights[seat] = 0
        for seat, player in enumerate(self.players):
            if player.HasField("aim") and seat != self.view.seat:
                cards = self.players[player.aim].cards
                if any(not card.identity and seat in card.seen_by for card in cards):
                    weights[player.aim] *= 3 ** (hunters * self.friend[seat])
        total = sum(weights) or 1
        return [weight / total for weight in weights]

    def hit_value(self, seat: int) -> float:
        """What it is worth to our side if the seat is hit."""
        if self.players[seat].wounded:
            return -4 * self.friend[seat]
        follower = 1 - self.is_ours[seat] - self.is_theirs[seat]
        return self.is_theirs[seat] - self.is_ours[seat] - 0.3 * follower * self.friend[seat]

    def look_value(self, spot: Departed.Spot) -> float:
        """The chance that a card which we don't know is their leader."""
        if self.at(spot) or self.theirs in self.holder:
            return 0
        return self.is_theirs[spot.seat] / list(self.cards[spot.seat].values()).count(0)


KEEP = [
    Departed.EQUIPMENT_METAL_DETECTOR,
    Departed.EQUIPMENT_TRUTH_SERUM,
    Departed.EQUIPMENT_WIRETAP,
    Departed.EQUIPMENT_POLYGRAPH,
    Departed.EQUIPMENT_EVIDENCE_BAG,
    Departed.EQUIPMENT_DEFIBRILLATOR,
    Departed.EQUIPMENT_TASER,
    Departed.EQUIPMENT_BLACKMAIL,
    Departed.EQUIPMENT_COFFEE,
    Departed.EQUIPMENT_PLANTED_EVIDENCE,
    Departed.EQUIPMENT_RESTRAINING_ORDER,
    Departed.EQUIPMENT_K9_UNIT,
]
"""The equipment that is worth holding, from the least useful to the most useful."""


class Expert(Bot):
    """Takes a gun early, shoots on good odds, and saves equipment for the shots that matter."""

    def decide(self, turn: Turn) -> int:
        odds = Odds(turn.view)
        return best(turn, [self.score(odds, option) for option in turn.options])

    def score(self, odds: Odds, option: Departed.Action) -> float:
        match option.verb:
            case Departed.VERB_INVESTIGATE:
                chance = odds.look_value(option.spots[0])
                return 0.5 + chance if chance else 0
            case Departed.VERB_AIM:
                return odds.hit_value(option.seat)
            case Departed.VERB_SHOOT:
                return 2 * odds.hit_value(option.seat)
            case Departed.VERB_ARM:
                return 3
            case Departed.VERB_EQUIP:
                return 0.1 if odds.me.equipment in KEEP else 1
            case Departed.VERB_REVEAL:
                return odds.at(option.spots[0]) != odds.ours
            case Departed.VERB_KEEP:
                return KEEP.index(option.equipment) if option.equipment in KEEP else -1
            case Departed.VERB_USE:  # It costs no action, so any useful card is played first.
                gain = self.gain(odds, option)
                return 10 + gain if gain > 0 else NEVER
        return 0

    def gain(self, odds: Odds, use: Departed.Action) -> float:
        """What using equipment in this way is worth now. At 0 or less it is saved for later."""
        view, me = odds.view, odds.me
        shooting = view.phase == Departed.PHASE_SHOT_WINDOW
        target = odds.players[view.active].aim
        danger = -odds.hit_value(target) if shooting else 0
        searching = odds.theirs not in odds.holder
        leading = odds.holder.get(odds.ours) == view.seat
        match use.equipment:
            case Departed.EQUIPMENT_K9_UNIT:
                return danger - 0.5 if use.seat == view.active else 0
            case Departed.EQUIPMENT_RESTRAINING_ORDER:
                return danger - 0.5
            case Departed.EQUIPMENT_PLANTED_EVIDENCE:  # Change sides just before we lose.
                return danger > 2 and use.seat == view.seat and not leading
            case Departed.EQUIPMENT_BLACKMAIL:
                return self.blackmail_gain(odds, target, use) if shooting else 0
            case Departed.EQUIPMENT_TASER:
                return (1 - odds.friend[use.seat]) * (not view.guns or odds.friend[use.seat] < 0)
            case Departed.EQUIPMENT_COFFEE:
                return odds.hit_value(me.aim) - 0.5 if me.armed else view.guns and not searching
            case Departed.EQUIPMENT_DEFIBRILLATOR:  # The card that it keeps puts it on our side.
                honest = odds.at(use.spots[0]) == HONEST
                return (honest != odds.players[use.spots[0].seat].planted) == odds.police
            case Departed.EQUIPMENT_EVIDENCE_BAG:
                return 1 - odds.friend[use.seat]
            case Departed.EQUIPMENT_WIRETAP:
                return sum(map(odds.look_value, use.spots))
            case Departed.EQUIPMENT_POLYGRAPH | Departed.EQUIPMENT_TRUTH_SERUM:
                return searching * odds.is_theirs[use.seat]
            case Departed.EQUIPMENT_SURVEILLANCE_CAMERA:
                return odds.at(view.investigated) == odds.theirs or odds.look_value(
                    view.investigated
                )
            case Departed.EQUIPMENT_METAL_DETECTOR | Departed.EQUIPMENT_REPORT_AUDIT:
                return searching
        return 0

    def blackmail_gain(self, odds: Odds, target: int, use: Departed.Action) -> float:
        """The value of a swap that gives the shot's target their leader, or takes ours from it."""
        one, other = use.spots
        leaving, arriving = (one, other) if one.seat == target else (other, one)
        if leaving.seat != target:
            return 0
        saves, exposes = odds.at(leaving) == odds.ours, odds.at(arriving) == odds.theirs
        if saves and exposes:
            return 3
        if saves:  # But never give one seat both leaders.
            return not odds.is_theirs[arriving.seat]
        return 2 * (exposes and not odds.is_ours[target])


def best(turn: Turn, scores: list[float]) -> int:
    """The option with the highest score. Ties are broken at random."""
    top = max(scores)
    tied = [index for index, score in enumerate(scores) if score == top]
    return tied[turn.seed % len(tied)]


BOTS: dict[str, type[Bot]] = {"greedy": Greedy, "expert": Expert}
