"""The organiser's announcements. A running service shows them at once."""

from arena.competition.organiser.base import BaseOrganiser
from arena.competition.registry import announcements
from engine.errors import BadInput
from leaderboards.output.escape import strip_control

MAX_LENGTH, _MAX_ANNOUNCEMENTS = 2000, 100
"""Each status carries them all."""


class AnnouncementOperations(BaseOrganiser):
    def announce(self, text: str) -> int:
        """Returns the number of the new announcement."""
        lines = text.encode(errors="replace").decode().strip().expandtabs(1).splitlines()
        text = "\n".join(map(strip_control, lines))
        if not 0 < len(text) <= MAX_LENGTH:
            raise BadInput(f"An announcement has 1 to {MAX_LENGTH:,} characters.")
        with self._logged() as actions:
            if len(shown := announcements.newest_first(self.registry)) >= _MAX_ANNOUNCEMENTS:
                raise BadInput(
                    f"There can be {_MAX_ANNOUNCEMENTS} announcements. Remove the oldest, "
                    f"with: arena announce --remove {shown[-1].number}"
                )
            number = announcements.add(self.registry, text)
            actions.append(f'Made announcement {number}: "{text}"')
        return number

    def retract(self, number: int) -> None:
        with self._logged(f"Removed announcement {number}."):
            if all(each.number != number for each in announcements.newest_first(self.registry)):
                raise BadInput(f"There is no announcement {number}. Find its number in: arena log")
            announcements.remove(self.registry, number)
