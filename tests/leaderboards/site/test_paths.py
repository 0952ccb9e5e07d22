from hypothesis import example, given, settings
from hypothesis import strategies as st

from leaderboards.site import paths


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text(max_size=80))
@example("../../etc/passwd")
@example("..")
@example("a\\b:c")
@example("name\n")
def test_any_name_gives_a_short_file_in_its_own_folder(name):
    path = paths.bot(name)
    assert paths.ANY.fullmatch(path)
    assert path.count("/") == path.count(".") == 1
    assert len(path) < 80


def test_names_that_a_file_system_would_confuse_get_different_files():
    names = [
        "bot",
        "Bot",
        "BOT",
        "bot.",
        "b/ot",
        "b ot",
        "b-ot",
        "b\u00f6t",
        "bo\u0308t",
        "猫",
        "犬",
    ]
    names += ["x" * 50 + "a", "x" * 50 + "b"]
    names += [paths.bot(name).removeprefix("bots/").removesuffix(".html") for name in names[1:5]]
    assert len({paths.bot(name).casefold() for name in names}) == len(names)


def test_a_plain_name_is_kept_unless_windows_takes_it_for_a_device():
    assert paths.bot("deep_blue-2") == "bots/deep_blue-2.html"
    assert all(paths.bot(name) != f"bots/{name}.html" for name in ("con", "nul", "com1"))
