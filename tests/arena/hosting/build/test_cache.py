import sys
from pathlib import Path

import pytest

from arena.config.cache import cache_folder


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have other folders")
def test_the_cache_is_in_the_users_real_cache_folder_unless_another_is_named(monkeypatch):
    home = Path("/home/user")
    monkeypatch.setenv("HOME", "/tmp/a-ray-workers-home")
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    assert cache_folder({}, home) == home / ".cache/cops-arena"
    monkeypatch.setenv("XDG_CACHE_HOME", "/caches")
    assert cache_folder({}, home) == Path("/caches/cops-arena")
    assert cache_folder({"ARENA_CACHE": "/builds"}, home) == Path("/builds")
