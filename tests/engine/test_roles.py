from engine.catalog import parse_board
from engine.roles import fixed_roles


def test_roles_are_known_before_the_deal_unless_they_are_dealt():
    assert fixed_roles(parse_board("higgins:seats=3")) == ("inspector", "robbers", "robbers")
    assert fixed_roles(parse_board("departed")) is None
