import pytest

from arena.competition.service.web.markdown import render_contact, render_markdown
from tests.support.reports import Parsed


def parsed(markup):
    return Parsed(markup.encode().decode())  # A parser needs plain text, which Markup is not.


def test_html_scripts_and_pictures_from_other_sites_stay_out_of_the_page():
    text = "<script>a()</script> [x](javascript:a()) ![y](https://example.org/y.png)"
    page = parsed(render_markdown(text))
    assert (page.tags, page.addresses) == ({"p", "a"}, ["https://example.org/y.png"])
    assert "<script>a()</script>" in page.text


@pytest.mark.parametrize("text", ["# A\n## B", "### A\n#### B"])
def test_the_largest_heading_comes_just_below_the_pages_own(text):
    assert render_markdown(text) == "<h2>A</h2>\n<h3>B</h3>\n"


def test_a_link_to_a_neighbouring_file_keeps_only_its_text():
    page = parsed(render_markdown("[a](../a.md) and [b](https://example.org)"))
    assert (page.text, page.addresses) == ("a and b", ["https://example.org"])


@pytest.mark.parametrize(
    ("contact", "addresses"),
    [
        ("cup@example.org", ["mailto:cup@example.org"]),
        ("https://example.org/forum", ["https://example.org/forum"]),
        ("Room <b>12</b>, on Mondays", []),
    ],
)
def test_a_contact_is_a_link_if_it_is_an_address(contact, addresses):
    page = parsed(render_contact(contact))
    assert (page.text, page.addresses) == (contact, addresses)
