"""All that an organiser can do. The commands, the staff page and the timekeeper call this.

Each operation makes its checks, stores its change together with a line in the log, and then writes
the published files again. It raises BadInput if it is refused, and has then changed nothing.
"""

from arena.competition.organiser.announcements import AnnouncementOperations
from arena.competition.organiser.finals import FinalOperations
from arena.competition.organiser.progress import ProgressOperations
from arena.competition.organiser.staff import StaffOperations
from arena.competition.organiser.teams import TeamOperations


class Organiser(
    TeamOperations, FinalOperations, AnnouncementOperations, StaffOperations, ProgressOperations
):
    """Open one with `Organiser.open`."""
