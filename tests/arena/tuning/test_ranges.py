import pytest

from arena.tuning.ranges import Kind, as_text, parse_ranges
from engine.errors import BadInput


@pytest.mark.parametrize(
    ("text", "kind", "first", "last"),
    [
        ("depth=-1..3", Kind.WHOLE, ["-1", "0", "1"], "3"),
        (" w = 0 .. 2.0 ", Kind.FRACTION, ["0.0", "0.01", "0.02"], "2.0"),
        ("rate=1e-6..1", Kind.FRACTION, ["0.000001", "0.00000107", "0.00000115"], "1.0"),
        ("option.Skill Level=0..20", Kind.WHOLE, ["0", "1", "2"], "20"),
        ("net=../a, ../b,c", Kind.CHOICE, ["../a", "../b", "c"], "c"),
    ],
)
def test_a_range_has_the_kind_of_values_that_it_is_written_with(text, kind, first, last):
    (parsed,) = parse_ranges([text])
    values = list(map(as_text, parsed.values))
    assert (parsed.kind, values[:3], values[-1]) == (kind, first, last)


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        (["w"], "a name and values"),
        (["w=3"], "LOW..HIGH"),
        (["w=3..1"], "less than HIGH"),
        (["w=0...5"], "two dots"),
        (["w=0,5..1,5"], "must be numbers"),
        (["w=0..inf"], "must be numbers"),
        (["w=1..2", "W=1..3"], "two ranges"),
        ([f"w{number}=1..2" for number in range(21)], "1 to 20"),
    ],
)
def test_a_bad_range_is_refused_with_its_cause(texts, cause):
    with pytest.raises(BadInput, match=cause):
        parse_ranges(texts)
