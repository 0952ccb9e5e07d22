"""Imagined states of The Departed agree with all that the seat was sent, and vary in all else."""

from collections import Counter
from itertools import islice, permutations, product
from random import Random

import pytest

from engine import Chance, Seen
from engine.catalog import parse_board
from engine.games.departed import GAME
from engine.games.departed.card_solver import HiddenCardSolver
from engine.games.departed.pieces import LEADERS, Equipment, Side, Verb, equipment_for, followers
from engine.match import Match


def at_random(options, random):
    return random.choice(options)


def hoarding(options, random):
    """Discards on most turns and seldom shows a card: the hardest deck to account for."""
    uses = [move for move in options if move.verb is Verb.USE]
    if uses and random.random() < 0.04:
        return random.choice(uses)
    return options[0] if options[0].verb in (Verb.EQUIP, Verb.PASS) else random.choice(options)


def muddling(options, random):
    """Runs through the deck, so that cards are shuffled and swapped again and again."""
    uses = [move for move in options if move.verb is Verb.USE]
    return random.choice(uses or (options[:1] if random.random() < 0.6 else options))


def positions(seats, style, seed):
    return played(Match(parse_board(f"departed:seats={seats}"), b"%d" % seed), style, Random(seed))


def played(match, style, random):
    """The match at each of its decisions, with the seat that is asked."""
    while match.waiting:
        ((seat, question),) = match.waiting.items()
        yield match, seat
        match.answer(seat, [question.options.index(style(question.options, random))])


def seen_by(match, seat):
    events = [GAME.decode("Event", event) for event in match.events(seat)]
    return Seen(match.board, seat, match.state.setup(seat), events, match.state.view(seat))


def worlds(match, seat, count):
    seen = seen_by(match, seat)
    return [GAME.state.imagine(seen, Chance(b"world %d" % number)) for number in range(count)]


@pytest.mark.parametrize("style", [at_random, hoarding, muddling])
@pytest.mark.parametrize("seats", range(4, 9))
def test_an_imagined_state_looks_the_same_and_has_every_card_once(seats, style):
    lot = Random(0)
    for match, seat in (found for seed in range(2) for found in positions(seats, style, seed)):
        real = match.state
        interrupted = real.duties and real.window
        if not interrupted and lot.random() > 0.04:
            continue
        (world,) = worlds(match, seat, 1)
        assert (world.view(seat), world.ask()) == (real.view(seat), real.ask())
        assert (world.role(seat), world.window) == (real.role(seat), real.window)
        assert Side.SOLO not in map(world.side, world.seats)

        cards = Counter(card for owner in world.seats for card in world.hands.identities(owner))
        assert Counter(LEADERS) <= cards <= Counter([*LEADERS, *followers(seats)])
        for owner, player in enumerate(world.players):
            assert player.wounded in (None, *world.hands.identities(owner))
        equipment = [*world.deck, world.drawn, *(player.equipment for player in world.players)]
        equipment += [Equipment.PLANTED_EVIDENCE for player in world.players if player.planted]
        assert sorted(filter(None, equipment)) == equipment_for(seats)


def test_at_the_start_every_unknown_card_and_role_is_drawn_afresh():
    match, seat = next(positions(5, at_random, 1))
    imagined = worlds(match, seat, 200)
    other = (seat + 1) % 5
    unknown = {*LEADERS, *followers(5)} - (set(LEADERS) & set(match.state.hands.identities(seat)))
    assert {world.hands.identities(other)[0] for world in imagined} == unknown
    assert {world.role(other) for world in imagined} == {"police", "gang"}
    assert len({world.players[other].equipment for world in imagined}) == 14


def test_a_card_that_went_under_the_deck_in_plain_sight_is_imagined_where_it_is():
    checked = 0
    for match, seat in positions(5, at_random, 2):
        events = seen_by(match, seat).events
        if any(event.HasField("discarded") or event.HasField("hit") for event in events):
            break
        used = {event.moved.equipment for event in events if event.moved.verb == Verb.USE}
        for world in worlds(match, seat, 3):
            for real, imagined in zip(match.state.deck, world.deck, strict=True):
                assert real not in used or imagined == real
                checked += real in used
    assert checked > 20


def test_other_seats_are_imagined_to_know_the_cards_that_they_looked_at():
    match, seat = next(islice(positions(6, muddling, 3), 120, None))
    (world,) = worlds(match, seat, 1)
    for real, imagined in zip(match.state.hands.cards, world.hands.cards, strict=True):
        assert [card[1:] for card in imagined] == [card[1:] for card in real]


@pytest.mark.parametrize("seed", range(4))
def test_any_seat_of_an_imagined_match_can_imagine_in_its_turn(seed):
    match, seat = next(islice(positions(6, muddling, seed), 40, None))
    dream = Match(match.board, b"", *worlds(match, seat, 1))
    for _, asked in islice(played(dream, at_random, Random(seed)), 15):
        (world,) = worlds(dream, asked, 1)
        assert world.ask() == dream.state.ask()
        shown, imagined = (state.view(asked).players for state in (dream.state, world))
        assert [player.cards for player in imagined] == [player.cards for player in shown]


def test_only_its_own_seat_sees_a_look_a_drawn_card_a_pass_or_a_choice_of_card():
    *_, (match, _) = positions(8, muddling, 0)
    for data, to in match.state.log:
        event = GAME.decode("Event", data)
        secret = event.HasField("saw") or event.HasField("received")
        secret |= event.moved.verb in (Verb.PASS, Verb.KEEP)
        assert to == ((event.seat,) if secret else None)


def histories(pool, shuffles):
    """Every way in which the cards can lie, epoch by epoch."""
    for start, ways in product(set(permutations(pool)), product(*map(permutations, shuffles))):
        epochs = [start]
        for shuffle, way in zip(shuffles, ways, strict=True):
            sources = dict(zip(shuffle, way, strict=True))
            epochs.append(
                tuple(epochs[-1][sources.get(variable, variable)] for variable in range(len(pool)))
            )
        yield tuple(epochs)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize(("pool", "leaders"), [([1, 2, 3, 4], ()), ([1, 1, 2, 3, 4], (3, 4))])
def test_the_solver_draws_exactly_the_histories_that_fit_the_evidence(pool, leaders, seed):
    random, places = Random(seed), range(len(pool))
    shuffles = [random.sample(places, size) for size in (2, 3, 2, 2)]
    fitting = sorted(set(histories(pool, shuffles)))
    real = random.choice(fitting)
    solver = HiddenCardSolver(pool, "cards", leaders)
    for epoch, cards in enumerate(real):
        if epoch:
            solver.shuffle(shuffles[epoch - 1])
        for variable in random.sample(places, 1 + epoch % 2):
            solver.saw(variable, cards[variable])
            fitting = [
                history for history in fitting if history[epoch][variable] == cards[variable]
            ]
        group = random.sample(places, 2)
        if leaders and {cards[variable] for variable in group} != set(leaders):
            solver.share_hand(group)
            fitting = [
                h for h in fitting if {h[epoch][variable] for variable in group} != set(leaders)
            ]
    chance = Chance(b"cards")
    drawn = {tuple(map(tuple, solver.draw(chance))) for _ in range(30 * len(fitting))}
    assert drawn == set(fitting)


def test_the_solver_refuses_evidence_that_no_history_fits():
    solver = HiddenCardSolver([1, 2, 3], "cards")
    solver.saw(0, 1)
    solver.shuffle([0, 1])
    solver.saw(2, 1)
    with pytest.raises(ValueError, match="can't all have happened"):
        solver.draw(Chance(b"cards"))
