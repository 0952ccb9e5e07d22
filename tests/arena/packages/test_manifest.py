import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.config.toml import parse_toml
from arena.packages.manifest import Manifest
from engine.errors import BadInput

TEXT = st.text(max_size=6)
LIST = st.lists(TEXT, max_size=3)
NUMBER = st.integers(1, 600) | st.integers(-1, 10**150) | st.floats(0, 1e30)
VALUES = {
    "games": LIST,
    "fetch": LIST,
    "build": LIST,
    "requirements": LIST,
    "ignore": LIST,
    "memory": st.from_regex(r"[0-9]{1,16}(\.0{0,12}[0-9]{1,3})?[KMGT]", fullmatch=True),
    "max_matches": NUMBER,
    "concurrency": NUMBER,
    "name": TEXT,
    "run": LIST,
}


def read(**values):
    values = {"name": "mine", "run": ["./bot"]} | values
    lines = [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in values.items()]
    return parse_toml("\n".join(lines).encode(), Manifest, "bot.toml")


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.fixed_dictionaries(VALUES))
def test_whatever_is_accepted_is_read_back_from_the_store(values):
    accepted = {}
    for key, value in values.items():
        with suppress(BadInput):
            read(**{key: value})
            accepted[key] = value
    manifest = read(**accepted)
    assert Manifest.from_json(manifest.as_json()) == manifest


@pytest.mark.parametrize("size", ["999999999T", "0.0001K"])
def test_a_size_that_no_machine_has_is_refused(size):
    with pytest.raises(BadInput, match=f'memory: "{size}" is out of range'):
        read(memory=size)


def test_a_requirement_that_pip_cannot_be_given_is_refused():
    with pytest.raises(BadInput, match="NUL"):
        read(requirements=["numpy\0"])


@pytest.mark.parametrize("size", ["1073741822926258176.0000000000K", "0.0000000000K"])
def test_such_a_size_that_is_already_stored_sets_no_limit(size):
    stored = json.dumps({"name": "mine", "run": ["./bot"], "memory": size})
    assert Manifest.from_json(stored) == read()
