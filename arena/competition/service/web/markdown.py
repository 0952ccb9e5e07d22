"""Turns Markdown into HTML for our pages. Any HTML in the text stays text."""

import re
from collections.abc import Sequence
from functools import lru_cache
from html import escape
from urllib.parse import urlsplit

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

_TOP_LEVEL, _LOWEST_LEVEL = 2, 6


def _image_as_link(_: object, tokens: Sequence[Token], index: int, *__: object) -> str:
    """The pages load nothing from other sites."""
    image = tokens[index]
    return f'<a href="{escape(str(image.attrs["src"]))}">{escape(image.content or "Image")}</a>'


_PARSER = MarkdownIt("js-default")
_PARSER.add_render_rule("image", _image_as_link)


@lru_cache(256)
def render_markdown(text: str) -> Markup:
    """The page has its own h1, so the text's largest headings become h2."""
    tokens = _PARSER.parse(text)
    headings = [token for token in tokens if token.type.startswith("heading_")]
    shift = _TOP_LEVEL - min((int(heading.tag[1]) for heading in headings), default=0)
    for heading in headings:
        heading.tag = f"h{min(int(heading.tag[1]) + shift, _LOWEST_LEVEL)}"
    for token in tokens:
        token.attrs.pop("style", None)  # The pages allow no inline style.
        _unlink_files(token.children or ())
    html = _PARSER.renderer.render(tokens, _PARSER.options, {})
    # What scrolls sideways must take the focus, or a keyboard can't scroll it.
    for tag in ("pre", "table"):
        html = html.replace(f"<{tag}>", f'<{tag} tabindex="0">')
    return Markup(html)


def render_contact(text: str) -> Markup:
    """Makes a link of a web or e-mail address. Any other text is read as one line of Markdown."""
    is_address = re.fullmatch(r"https?://\S+|\S+@\S+", text)
    return Markup(_PARSER.renderInline(f"<{text}>" if is_address else text))


def _unlink_files(tokens: Sequence[Token]) -> None:
    """Keeps only the text of a link to a file beside the Markdown file, which we don't serve."""
    is_file = False
    for token in tokens:
        if token.type == "link_open":
            is_file = not urlsplit(str(token.attrs["href"])).scheme
        if token.type in ("link_open", "link_close"):
            token.hidden = is_file
