"""The reasons for which a competition refuses a request. Each front gives them its own statuses.

The message of a Refusal, or of a BadInput, is written for the team. The text of any other exception
is for the organiser alone, because it may hold paths or another team's build log.
"""

from engine.errors import BadInput

ROUND_IS_OVER = "The round has just ended. Try again, to play in the next one."
FAILED = "The service failed. Try again later."
STOPPING = "The service is stopping. Try again when it is back."


class Refusal(Exception):
    pass


class Unauthenticated(Refusal):
    """The token is missing, wrong or revoked."""


class Disqualified(Refusal):
    pass


class NotAllowedNow(Refusal):
    """The state of the competition forbids the request, as when the deadline has passed."""


class LimitExceeded(Refusal):
    pass


class TooLarge(LimitExceeded, BadInput):
    """An upload is over a limit on its size."""


class NotFound(BadInput):
    """The team has nothing of that name or number."""


class TimedOut(Refusal):
    """The team took too long to send something."""


class Unavailable(Refusal):
    """The service can't do it now, and the same request may work later."""
