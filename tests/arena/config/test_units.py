import pytest

from arena.config.units import parse_duration, parse_size


@pytest.mark.parametrize(
    ("text", "seconds"), [(2, 2), ("0.5", 0.5), ("500ms", 0.5), ("90s", 90), ("1h 30m", 5400)]
)
def test_durations_are_read(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize("text", ["", "soon", "-1", "nan", "inf", "5 parsecs", True])
def test_what_is_no_duration_is_refused(text):
    with pytest.raises(ValueError, match="not a valid duration"):
        parse_duration(text)


@pytest.mark.parametrize(
    ("text", "size"), [("512M", 512 << 20), ("2 GB", 2 << 30), ("1.5KiB", 1536)]
)
def test_sizes_are_read(text, size):
    assert parse_size(text) == size


@pytest.mark.parametrize("text", [512, "512", "0M", "lots"])
def test_a_size_needs_a_unit(text):
    with pytest.raises(ValueError, match="with a unit"):
        parse_size(text)
