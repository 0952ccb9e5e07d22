from dataclasses import replace
from datetime import UTC, datetime, timedelta

from hypothesis import given, settings
from hypothesis import strategies as st

from arena.competition.registry.records import Receipt, SubmissionState, Team
from arena.competition.rules.entries import entry, round_for, with_extra_time
from arena.competition.rules.lateness import lateness
from arena.competition.rules.rounds import rounds_in_file
from arena.config.calendar import ExtraTime
from arena.config.competition import Competition

START, HOUR = datetime(2020, 3, 1, tzinfo=UTC), 3600
ROUNDS = rounds_in_file(
    Competition(
        games=["abcs"],
        late={"period": "2d", "penalty": 10},
        rounds=[{"name": f"{days}", "deadline": START + timedelta(days)} for days in (0, 3, 4)],
    )
)
TEAM = Team("owls", None, {}, None)
STATES = st.sampled_from([SubmissionState.QUALIFIED] * 3 + [SubmissionState.FAILED])
UPLOADS = st.lists(
    st.tuples(st.integers(-24, 170), STATES, st.sampled_from("abcdef"), st.integers(-3, 2)),
    max_size=6,
)


def receive(team, uploads):
    """An upload names the round of its last number, if that is open for the team."""
    sent = []
    for hours, state, files, choice in sorted(uploads):
        now = START.timestamp() + hours * HOUR
        is_chosen = choice >= 0 and ROUNDS[choice].is_open_for(team, now)
        if round := ROUNDS[choice] if is_chosen else round_for(ROUNDS, team, sent, now):
            sent.append(Receipt(len(sent) + 1, now, files, state, round.number, is_chosen))
    return sent


def losses(team, sent):
    """The percentage of each round's grade that is lost. With no entry it is all of it."""
    entries = ((round, entry(round, team, sent)) for round in ROUNDS)
    return [lateness(r, team, sent, found.number).penalty if found else 100 for r, found in entries]


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(UPLOADS, st.integers(1, 3), st.integers(0, 100), st.integers(1, 100))
def test_extra_time_never_adds_a_penalty_in_any_round(uploads, round, hours, more):
    team = replace(TEAM, extensions={round: ExtraTime(hours * HOUR)})
    sent = receive(team, uploads)
    extended = replace(team, extensions={round: ExtraTime((hours + more) * HOUR)})
    moved = with_extra_time(ROUNDS[round - 1], extended, sent)
    pairs = zip(losses(team, sent), losses(extended, moved), strict=True)
    assert all(after <= before for before, after in pairs)
    for other in (each for each in ROUNDS if each.number != round):
        was, now = entry(other, team, sent), entry(other, extended, moved)
        assert (was and was.number) == (now and now.number)


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(UPLOADS, st.integers(1, 3), st.integers(1, 100))
def test_extra_time_that_is_taken_back_leaves_every_submission_where_it_was(uploads, round, hours):
    sent = receive(TEAM, uploads)
    moved = with_extra_time(
        ROUNDS[round - 1], replace(TEAM, extensions={round: ExtraTime(hours * HOUR)}), sent
    )
    assert with_extra_time(ROUNDS[round - 1], TEAM, moved) == sent


def test_extra_time_in_one_round_moves_nothing_out_of_another():
    """Release 0.1.0 counted a late submission even if the team had an entry."""
    team = replace(TEAM, extensions={1: ExtraTime(HOUR), 2: ExtraTime(HOUR)})
    qualified = SubmissionState.QUALIFIED
    first, second = receive(TEAM, [(-1, qualified, "a", -1), (30, qualified, "b", -1)])
    sent = [first, second._replace(moved_to=(1,))]
    assert with_extra_time(ROUNDS[1], team, sent) == sent


def test_a_moved_bot_that_fails_the_earlier_rounds_check_leaves_the_entry_as_it_was():
    team, terms = replace(TEAM, extensions={1: ExtraTime(24 * HOUR)}), ROUNDS[0].terms
    qualified = SubmissionState.QUALIFIED
    first, second = receive(TEAM, [(-1, qualified, "a", -1), (1, qualified, "b", -1)])
    failed = second._replace(terms="other", rechecks={terms: SubmissionState.FAILED})
    assert entry(ROUNDS[0], team, with_extra_time(ROUNDS[0], team, [first, second])).number == 2
    assert entry(ROUNDS[0], team, with_extra_time(ROUNDS[0], team, [first, failed])).number == 1
