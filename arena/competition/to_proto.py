"""Converts the service's records to the messages of competition.proto."""

from collections.abc import Mapping
from datetime import UTC, datetime

from arena.competition.registry.announcements import Announcement
from arena.competition.registry.records import Submission, SubmissionState
from arena.config.competition import Competition
from copsarena.v1 import competition_pb2 as pb
from leaderboards.output.tables import render
from leaderboards.rating.leaderboard import Leaderboard

_MAX_TEXT = 64 << 10
_ROW_FIELDS = [field.name for field in pb.Leaderboard.Row.DESCRIPTOR.fields]


def truncate_text(text: str) -> str:
    """Returns the end of a text as valid Unicode. A bot's output may be long or malformed."""
    return text[-_MAX_TEXT:].encode(errors="backslashreplace").decode()


def leaderboard_message(ratings: Leaderboard, *, resting: bool) -> pb.Leaderboard:
    rows = [{name: getattr(row, name) for name in _ROW_FIELDS} for row in ratings.rows]
    return pb.Leaderboard(
        board=ratings.board,
        matches=ratings.matches,
        rows=[pb.Leaderboard.Row(**row) for row in rows],
        notes=ratings.notes,
        resting=resting,
        text=render([ratings], "table"),
    )


def submission_message(submission: Submission) -> pb.Submission:
    message = pb.Submission(
        number=submission.number,
        version=submission.package.version,
        state=pb.Submission.State.Value(f"STATE_{submission.state.name}"),
        summary=submission.report.rpartition("\n")[2][:1000],
        deleted=submission.is_deleted,
    )
    message.received.FromDatetime(datetime.fromtimestamp(submission.received, UTC))
    return message


def announcement_message(announcement: Announcement) -> pb.Announcement:
    message = pb.Announcement(text=announcement.text)
    message.made.FromDatetime(datetime.fromtimestamp(announcement.at, UTC))
    return message


def verdict_message(submission: Submission) -> pb.Verdict:
    passed = submission.state is SubmissionState.QUALIFIED
    return pb.Verdict(passed=passed, report=submission.report, build_log=submission.build_log)


def terms_message(config: Competition, python_packages: Mapping[str, str]) -> pb.Terms:
    return pb.Terms(
        boards=[board.name for board in config.boards],
        move_time_ms=round(config.move_time * 1000),
        time_bank_ms=round(config.time_bank * 1000),
        start_time_ms=round(config.start_time * 1000),
        clock=config.clock or "",
        memory_bytes=config.hosting.memory,
        fetch=config.hosting.may_fetch,
        remote=config.remote.allowed,
        python_packages=python_packages,
    )
