import pytest

from arena.competition.organiser import Organiser
from arena.competition.registry.registry import Registry
from engine.errors import BadInput


def test_no_two_of_the_staff_look_alike_and_a_wrong_name_removes_nobody(tmp_path):
    organiser, tokens = Organiser(Registry(tmp_path, create=True)), {}
    organiser.add_staff(" tutor ", tokens.update)
    with pytest.raises(BadInput, match="arena staff remove tutor"):
        organiser.add_staff("TUTOR", tokens.update)
    with pytest.raises(BadInput, match='Did you mean "tutor"'):
        organiser.remove_staff("tuter")
    assert organiser.staff_names() == list(tokens) == ["tutor"]
