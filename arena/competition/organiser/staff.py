"""The organiser's operations on the staff, who use the staff page and need no shell."""

import shlex

from arena.competition.organiser.base import BaseOrganiser
from arena.competition.organiser.teams import Deliver
from arena.competition.registry import staff
from arena.competition.registry.names import Names, checked, tidy
from engine.errors import BadInput, unknown_name_error


class StaffOperations(BaseOrganiser):
    def staff_names(self) -> list[str]:
        return [member.name for member in staff.everyone(self.registry)]

    def add_staff(self, name: str, deliver: Deliver) -> None:
        name = checked(name)
        with self._logged(f"Added {name} to the staff.", then=lambda: deliver({name: token})):
            # The log must tell each of them from the others.
            if taken := Names(self.staff_names()).like(name):
                raise BadInput(
                    f'"{taken}" is on the staff already. For a new token, first run: '
                    f"arena staff remove {shlex.quote(taken)}"
                )
            token = staff.add(self.registry, name)

    def remove_staff(self, name: str) -> None:
        name = tidy(name)
        with self._logged(f"Removed {name} from the staff."):
            if name not in (names := self.staff_names()):
                raise unknown_name_error("member of the staff called", name, names)
            staff.remove(self.registry, name)
