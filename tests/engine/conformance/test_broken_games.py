"""Each check of the kit fails on a game that is broken on purpose, and names the rule."""

import copy
import itertools

import pytest

from engine import Narrator, Option, Outcome, Question
from engine.conformance import Violation, check
from engine.conformance.violation import Rule
from tests.support.boxes import BOXES, GAME, HIDE, OPEN, SIDES, Boxes, BoxesState, variant

BROKEN = []


def breaks(rule, words):
    """Files a class of rules under the rule that it breaks, and what the kit must say."""

    def file(state):
        BROKEN.append(pytest.param(variant(state), rule, words, id=state.__name__))
        return state

    return file


def with_extra(message, extra):
    message.extra = extra
    return message


@breaks(Rule.SECRETS, "in its view")
class ShowsTheOtherCard(BoxesState):
    def view(self, seat):
        return with_extra(super().view(seat), sum(self.cards))


@breaks(Rule.SECRETS, "in its view")
class ShowsOneBitOfTheCoinInOneTurn(BoxesState):
    def view(self, seat):
        return with_extra(super().view(seat), int(self.turn == 3 and self.coin > 2))


@breaks(Rule.SECRETS, "future luck")
class ShowsTheNextCard(BoxesState):
    def view(self, seat):
        return with_extra(super().view(seat), copy.deepcopy(self.chance).die("cards 0"))


@breaks(Rule.SECRETS, "in its setup")
class PutsACardInTheSetup(BoxesState):
    def setup(self, seat):
        return with_extra(super().setup(seat), self.cards[1])


@breaks(Rule.SECRETS, "in its option order")
class ListsTheCoinsBoxFirst(BoxesState):
    def ask(self):
        if self.phase == OPEN:
            return [Question(1 - self.hider, sorted(BOXES, key=self.coin.__ne__), picks=2)]
        return super().ask()


@breaks(Rule.SECRETS, "in its options")
class LeavesOutAnEmptyBox(BoxesState):
    def ask(self):
        if self.phase == OPEN:
            return [Question(1 - self.hider, [b for b in BOXES if b != self.coin % 4 + 1], picks=2)]
        return super().ask()


@breaks(Rule.SECRETS, "in its picks or limits")
class RaisesTheLimitOfTheCoinsBox(BoxesState):
    def ask(self):
        if self.phase == OPEN:
            return [Question(1 - self.hider, BOXES, 2, [1 + (box == self.coin) for box in BOXES])]
        return super().ask()


@breaks(Rule.SECRETS, "Two secret answers")
class TellsAllWhereTheCoinIs(BoxesState):
    def hide(self, box):
        self.coin = box
        self.tell(Boxes.Event(seat=self.hider, coin=box))


@breaks(Rule.SECRETS, 'Two secret draws from the stream "cards 0"')
class TellsAllWhatWasDealt(BoxesState):
    def deal(self):
        super().deal()
        self.tell(Boxes.Event(card=self.cards[0]))


@breaks(Rule.SECRETS, "Two secret draws")
class TellsAllWhatWasDrawn(BoxesState):
    def draw(self, seat):
        super().draw(seat)
        if self.coin:
            self.tell(Boxes.Event(card=self.cards[seat]))


@breaks(Rule.SECRETS, "After one step, a state and its disguise")
class LetsAnOldSecretSlipInAnEvent(BoxesState):
    def hide(self, box):
        super().hide(box)
        self.tell(Boxes.Event(extra=self.cards[self.hider]))


@breaks(Rule.SECRETS, "differ in its events")
class LeaksByTheNumberOfEvents(BoxesState):
    def hide(self, box):
        super().hide(box)
        for _ in range(self.cards[self.hider]):
            self.tell(Boxes.Event(extra=1))


@breaks(Rule.DISGUISES, "never changes one")
class HasSecretsButNoDisguise(BoxesState):
    def disguise(self, seat, chance):
        return self.clone()


@breaks(Rule.DISGUISES, "must return a clone")
class DisguisesItself(BoxesState):
    def disguise(self, seat, chance):
        return self


@breaks(Rule.REMEMBERS, "Tell it its own move")
class KeepsAMoveFromItsOwnSeat(BoxesState):
    def hide(self, box):
        self.coin = box


@breaks(Rule.ENDS, "steps")
class NeverEnds(BoxesState):
    def ask(self):
        return []

    def play(self, answers):
        pass


@breaks(Rule.ACCEPTS, "KeyError")
class ListsAMoveThatItCannotPlay(BoxesState):
    def hide(self, box):
        super().hide({1: 1, 2: 2, 3: 3}[box])


def asking(name, words, *questions):
    def ask(self):
        return questions if self.phase == HIDE else BoxesState.ask(self)

    breaks(Rule.QUESTIONS, words)(type(name, (BoxesState,), {"ask": ask}))


asking("ListsAMoveTwice", "lists a move twice", Question(0, (1, 2, 2)))
asking("ListsNoMove", "its options allow 0", Question(0, ()))
asking("AsksForTooManyPicks", "asks for 5 picks", Question(0, (1, 2), 5, (2, 2)))
asking("GivesALimitOfZero", "limit of 1 or more", Question(0, (1, 2), 1, (0, 1)))
asking("AsksASeatThatIsNotThere", "does not have", Question(2, BOXES))
asking("AsksASeatTwice", "two questions", Question(0, BOXES), Question(0, BOXES))
asking("ListsMovesWithNoHash", "unhashable", Question(0, ([1], [2])))


@breaks(Rule.QUESTIONS, "are the same Action")
class EncodesTwoMovesAlike(BoxesState):
    @staticmethod
    def action(move):
        return Boxes.Action(box=min(move, 3))


@breaks(Rule.QUESTIONS, "equals an earlier one")
class EncodesEqualMovesApart(BoxesState):
    def ask(self):
        return [Question(self.hider, (True, 2))] if self.phase == HIDE else super().ask()

    def hide(self, box):
        super().hide(int(box))

    @staticmethod
    def action(move):
        return Boxes.Action(box=int(move), extra=int(move is True))


@breaks(Rule.REPLAYS, "a second time")
class KeepsACountBetweenMatches(BoxesState):
    count = itertools.count()

    def deal(self):
        super().deal()
        self.tell(Boxes.Event(extra=next(self.count)))


@breaks(Rule.LOOKING, "ask()")
class DrawsLuckWhenAsked(BoxesState):
    def ask(self):
        self.chance.die("cards 0")
        return super().ask()


@breaks(Rule.LOOKING, "view()")
class CountsItsViews(BoxesState):
    views = 0

    def view(self, seat):
        self.views += 1
        return with_extra(super().view(seat), self.views)


@breaks(Rule.CLONES, "changed its original")
class SharesItsPointsWithAClone(BoxesState):
    def clone(self):
        twin = super().clone()
        twin.points = self.points
        return twin


@breaks(Rule.CLONES, "played differently")
class GivesACloneFreshLuck(BoxesState):
    def clone(self):
        twin = super().clone()
        twin.chance.die("cards 0")
        return twin


@breaks(Rule.CLONES, "")
class SharesItsLuckWithAClone(BoxesState):
    def clone(self):
        twin = super().clone()
        twin.chance = self.chance
        return twin


@breaks(Rule.IMAGINES, "in its view")
class ImaginesNoPoints(BoxesState):
    @classmethod
    def imagine(cls, seen, chance):
        state = super().imagine(seen, chance)
        state.points = [0, 0]
        return state


@breaks(Rule.IMAGINES, "leave what was seen as it is")
class PlaysOnInsideTheViewItImaginedFrom(BoxesState):
    @classmethod
    def imagine(cls, seen, chance):
        state = super().imagine(seen, chance)
        state.points = seen.view.points
        return state


@breaks(Rule.ACCEPTS, "imagined")
class ImaginesAStateThatCannotFinish(BoxesState):
    @classmethod
    def imagine(cls, seen, chance):
        state = super().imagine(seen, chance)
        state.finish = None
        return state


@breaks(Rule.MESSAGES, "Expected the game's View")
class GivesASetupForAView(BoxesState):
    def view(self, seat):
        return self.setup(seat)


@breaks(Rule.MESSAGES, "needs an Event")
class TellsAView(BoxesState):
    def deal(self):
        super().deal()
        self.tell(Boxes.View(found_in=1))


@breaks(Rule.MESSAGES, "told to seats (2,)")
class TellsASeatThatIsNotThere(BoxesState):
    def deal(self):
        super().deal()
        self.tell(Boxes.Event(extra=1), to=[2])


@breaks(Rule.FACTS, "changed in play")
class ChangesItsSetup(BoxesState):
    def setup(self, seat):
        return with_extra(super().setup(seat), self.turn)


def ending(name, words, outcome):
    def finish(self):
        self.outcome = outcome

    breaks(Rule.OUTCOME, words)(type(name, (BoxesState,), {"finish": finish}))


ending("RanksOneSeat", "an entry for each seat", Outcome(SIDES, [1], 4))
ending("RanksFromZero", "rank from 1", Outcome(SIDES, [0, 1], 4))
ending("GivesASideTwoRanks", "two ranks", Outcome(["first", "first"], [1, 2], 4))


class Stammers(Narrator):
    def event(self, setup, event):
        return f"It was in box {event.opened[0]}."


class Mute(Narrator):
    def view(self, setup, view):
        return ""


class Vague(Narrator):
    def action(self, setup, action):
        return "a box"


BROKEN += [
    pytest.param(variant(**facts), rule, words, id=words)
    for facts, rule, words in [
        ({"narrator": Stammers()}, Rule.NARRATES, "event() raised IndexError"),
        ({"narrator": Mute()}, Rule.NARRATES, "view() has no words"),
        ({"narrator": Vague()}, Rule.NARRATES, "have the same words"),
        ({"id": "a:b"}, Rule.FACTS, "must match"),
        ({"roles": ("hider",)}, Rule.FACTS, 'No role "player"'),
        ({"sides": ("first",)}, Rule.FACTS, 'The side "second"'),
        ({"default_seats": 3}, Rule.FACTS, "default_seats"),
        ({"slots": lambda seats: [[0], [0]]}, Rule.FACTS, "each of the 2 seats once"),
        ({"slots": lambda seats: [[0, 1]]}, Rule.FACTS, "no bot has an opponent"),
        ({"options": (Option("turns", 9, "", range(2, 5)),)}, Rule.FACTS, "allowed values"),
        ({"options": GAME.options * 2}, Rule.FACTS, "distinct names"),
        ({"types": Boxes.View}, Rule.MESSAGES, "no nested message Setup"),
    ]
]


def test_the_game_that_the_broken_ones_start_from_passes():
    assert check(GAME, matches=10) is None


@pytest.mark.parametrize(("game", "rule", "words"), BROKEN)
def test_a_broken_game_fails_with_the_rule_that_it_breaks(game, rule, words):
    with pytest.raises(Violation) as failure:
        check(game)
    assert str(failure.value).startswith(f"Broken rule: {rule.value}.")
    assert words in str(failure.value)
