import pytest

from bots import Bot, param


@pytest.mark.parametrize(
    ("text", "default", "value"),
    [("12", 0, 12), ("2", 0.5, 2.0), ("False", True, False), ("1", False, True), ("12", "", "12")],
)
def test_a_parameter_takes_the_type_of_its_default(monkeypatch, text, default, value):
    monkeypatch.setenv("ARENA_PARAM_DEPTH", text)
    given = param("depth", default)
    assert (given, type(given)) == (value, type(value))


def test_a_parameter_that_was_not_given_is_its_default():
    assert param("never_given", 3) == 3


@pytest.mark.parametrize("default", [0, 0.5, True])
def test_a_parameter_of_the_wrong_type_is_named(monkeypatch, default):
    monkeypatch.setenv("ARENA_PARAM_DEPTH", "deep")
    with pytest.raises(ValueError, match=f"depth must be of type {type(default).__name__}"):
        param("depth", default)


def test_a_bot_without_decide_is_told_what_to_write():
    class Empty(Bot):
        pass

    with pytest.raises(NotImplementedError, match="Empty must define decide"):
        Empty.decide_many([(Empty(), None)])
