"""What a seat of The Departed is shown, what it is not, and how it is put into words."""

import pytest

from copsarena.v1.departed_pb2 import Departed
from copsarena.v1.referee_pb2 import RefereeMessage
from engine import Chance
from engine.games.departed import GAME, pieces
from engine.games.departed.pieces import Equipment, Identity, Move, Verb
from engine.match import Match
from engine.messages import SeatMessages
from tests.support.departed import AIM_AT, EQUIP, PASS, SHOOT_AT, Scene, investigate, reveal, use
from tests.support.scripted import Scripted

HONEST, DETECTIVE = Identity.HONEST, Identity.DETECTIVE


def sent(scene, seat, moves):
    """Every message that the seat gets while these moves are made and all else is passed."""
    match, moves = Match(scene.state.board, b"deal", scene.state), list(moves)
    feed, message = SeatMessages(match, seat), RefereeMessage()
    while True:
        ((asked, question),) = match.waiting.items()
        if asked == seat:
            feed.add_decision(message, 0, feed.answered)
        if not moves and PASS not in question.options:
            assert asked == seat
            return message.SerializeToString()
        choice = question.options.index(PASS if PASS in question.options else moves.pop(0))
        feed.answer([choice]) if asked == seat else match.answer(asked, [choice])


@pytest.mark.parametrize("holder", [2, 4])
@pytest.mark.parametrize(
    ("card", "moves"),
    [
        (Equipment.SURVEILLANCE_CAMERA, [investigate(1, 0), AIM_AT[3]]),
        (Equipment.RESTRAINING_ORDER, [SHOOT_AT[3]]),
        (Equipment.COFFEE, [investigate(1, 0), AIM_AT[3]]),
    ],
    ids=["look", "shot", "end"],
)
def test_no_seat_can_tell_that_another_was_asked_in_a_window_and_declined(card, moves, holder):
    def scene(card):
        return Scene(holding={holder: card, 1: Equipment.FLASHBANG}, aims={0: 3})

    asked, not_asked = scene(card), scene(Equipment.TASER)
    assert sent(asked, 1, moves) == sent(not_asked, 1, moves)
    assert f"Seat {holder} passes." in asked.told(holder)
    assert f"Seat {holder} passes." not in not_asked.told(holder)


def test_a_seat_asked_after_another_cannot_tell_that_it_was():
    def scene(card):
        return Scene(holding={1: card, 2: Equipment.FLASHBANG}).idle()

    after, first = scene(Equipment.COFFEE).play(PASS), scene(Equipment.TASER)
    assert (after.asked, after.view(2), after.told(2)) == (2, first.view(2), first.told(2))


def test_which_card_was_discarded_is_told_to_its_owner_alone():
    one, other = (
        Scene(holding={0: Equipment.TASER}).play(EQUIP).keep(c)
        for c in (Equipment.TASER, Equipment.BLACKMAIL)
    )
    assert (one.view(1), one.told(1)) == (other.view(1), other.told(1))
    assert (one.told(0)[-1], other.told(0)[-1]) == (
        "Seat 0 keeps Taser.",
        "Seat 0 keeps Blackmail.",
    )


def test_a_seat_starts_knowing_only_its_own_cards_and_the_open_view_knows_all():
    state = GAME.state(Scene().state.board, Chance(b"deal"))
    for viewer in (*range(5), None):
        view = state.view(viewer)
        assert bool(view.deck) == (viewer is None)
        for seat, player in enumerate(view.players):
            secrets = [player.side, player.equipment, *(card.identity for card in player.cards)]
            assert set(map(bool, secrets)) == {viewer in (seat, None)}
    assert all(to == (GAME.decode("Event", data).seat,) for data, to in state.log[:-1])


def test_what_a_seat_has_seen_follows_the_card_through_a_swap():
    scene = Scene(holding={2: Equipment.BLACKMAIL}).play(investigate(3, 0))
    scene.play(use(Equipment.BLACKMAIL, (3, 0), (4, 1)))
    assert (scene.sees(0, 3), scene.sees(0, 4)) == ("???", "?M?")


def shuffled_scene(**holding):
    """Seat 0 showed Honest, Honest and the Detective, which now lie as they did but face down."""
    cards = {0: Equipment.FLASHBANG} | {int(seat[-1]): card for seat, card in holding.items()}
    chance = Scripted({"flashbang 0": [2, 1]})
    return Scene("hhd HCC CCH MHH CCC", cards, chance=chance).play(use(Equipment.FLASHBANG))


def test_after_a_shuffle_a_seat_knows_what_is_there_until_it_finds_where():
    scene = shuffled_scene().idle()
    assert list(scene.view(1).players[0].shuffled) == [HONEST, HONEST, DETECTIVE]
    scene.play(investigate(0, 1))
    assert list(scene.view(1).players[0].shuffled) == [HONEST, DETECTIVE]
    assert list(scene.view(2).players[0].shuffled) == [HONEST, HONEST, DETECTIVE]


def test_a_card_turned_up_after_a_shuffle_is_crossed_off_by_all():
    scene = shuffled_scene().play(EQUIP, reveal(0, 2))
    assert {tuple(scene.view(s).players[0].shuffled) for s in range(1, 5)} == {(HONEST, HONEST)}


def test_a_shuffled_card_swapped_away_leaves_only_what_is_still_sure():
    scene = (
        shuffled_scene(seat1=Equipment.BLACKMAIL)
        .idle()
        .play(use(Equipment.BLACKMAIL, (0, 0), (4, 0)))
    )
    assert list(scene.view(1).players[0].shuffled) == [HONEST]
    assert list(scene.view(4).players[0].shuffled) == [HONEST, DETECTIVE]


def test_a_victim_knows_its_stolen_card_only_until_the_thief_discards():
    scene = Scene(holding={0: Equipment.EVIDENCE_BAG, 2: Equipment.TASER}).play(
        use(Equipment.EVIDENCE_BAG, 2), EQUIP
    )
    assert scene.view(2).players[0].equipment == Equipment.TASER
    assert scene.keep(Equipment.TASER).view(2).players[0].equipment == 0


@pytest.mark.parametrize("name", Departed.DESCRIPTOR.enum_types_by_name)
def test_the_enums_of_the_rules_are_those_of_the_wire(name):
    ours = {f"{name.upper()}_{member.name}": member.value for member in getattr(pieces, name)}
    assert dict(getattr(Departed, name).items()) == ours | {f"{name.upper()}_UNSPECIFIED": 0}


def test_the_text_board_shows_what_the_seat_knows():
    scene = Scene(
        "HHC dcc CcH MHH HHH",
        {0: Equipment.TASER, 2: Equipment.COFFEE},
        {2: 1},
        dead=[4],
        wounded=[1],
    )
    assert GAME.narrator.view(None, scene.play(investigate(3, 0)).view(0)).splitlines() == [
        "Turn 1: seat 0 is ending its turn (end window).",
        "Play goes clockwise. Guns in the middle: 2.",
        "               card 0        card 1        card 2        side",
        "> seat 0 (you) [Honest]      [Honest]      [Crooked]     police  holds Taser",
        "  seat 1       DETECTIVE     CROOKED       CROOKED       police  wounded Detective",
        "  seat 2       [?]           CROOKED       [?]           ?       aims at seat 1, holds equipment",  # noqa: E501
        "  seat 3       [Mastermind]  [?]           [?]           ?",
        "  seat 4       HONEST        HONEST        HONEST        police  dead",
        "Cards in [brackets] are face down.",
    ]


@pytest.mark.parametrize(
    ("move", "words"),
    [
        (SHOOT_AT[0], "shoot at seat 0"),
        (reveal(1, 2), "reveal card 2"),
        (Move(Verb.KEEP, Equipment.K9_UNIT), "keep K-9 Unit"),
        (
            use(Equipment.WIRETAP, (1, 0), (3, 2)),
            "use Wiretap to look at seat 1's card 0 and seat 3's card 2",
        ),
    ],
)
def test_an_option_is_put_into_words(move, words):
    assert GAME.narrator.action(None, GAME.state.action(move)) == words
