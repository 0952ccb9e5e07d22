import pytest

from arena.competition.registry.records import Submission, SubmissionState
from arena.competition.rules.verdicts import cause_of
from arena.report.text.faults import describe_fault
from engine.catalog import parse_board
from engine.faults import Fault, FaultKind
from engine.replay import Replay
from tests.support.reports import package


def cause(report, build_log=""):
    state = SubmissionState.FAILED
    return cause_of(Submission(1, 0, "", package("owls"), state, report, build_log))


def described(kind, detail, log):
    return describe_fault("owls", "in dice", Fault(0, kind, detail, 0, None, log), None) + "\n"


def test_the_cause_is_the_first_fault_with_the_last_error_of_its_own_log():
    log = "error: 0.3\nTraceback:\n  raise KeyError(3)\n\nKeyError: 3\nbye"
    crash, slow = described(FaultKind.CRASH, "ended", log), described(FaultKind.TIMEOUT, "hung", "")
    assert cause(f"{crash}\n{slow}\nFailed.") == ("Failed. It ended.", "KeyError: 3", log)
    assert cause(f"{slow}\n{crash}\nFailed.") == ("Failed. It hung.", "", "")


def test_a_blank_line_in_the_position_does_not_hide_the_log():
    replay = Replay(parse_board("higgins"), bytes(32), [0])
    fault = Fault(1, FaultKind.CRASH, "ended", 0, None, "KeyError: 3")
    report = describe_fault("owls", "in higgins", fault, replay)
    assert "\n\n" in report
    assert cause(f"{report}\n\nFailed.").error == "KeyError: 3"


@pytest.mark.parametrize(
    "error",
    [
        "bot.cc:3:1: error: 'x' was not declared in this scope",
        "error[E0425]: cannot find value `x` in this scope",
        "Bot.java:3: error: cannot find symbol",
        "./main.go:3:1: undefined: x",
    ],
)
def test_the_cause_of_a_failed_build_is_its_first_error(error):
    assert cause("Failed.", f"Compiling\n{error}\nerror: could not compile").error == error
