"""Hand-written HTML, read as forgivingly as a browser reads it."""

import re
from typing import Any

from bs4 import BeautifulSoup, Tag

# A start tag ends these, whose own end tags may be left out.
_ENDS = {
    "p": ("p",),
    "li": ("p", "li"),
    "option": ("option",),
    "optgroup": ("option", "optgroup"),
    "td": ("p", "td", "th"),
    "th": ("p", "td", "th"),
    "tr": ("p", "td", "th", "tr"),
}
_FORM = re.compile(r"""<form\s[^>]*\bid=["']?form\b.*?</form>""", re.DOTALL)


class Markup(BeautifulSoup):
    def __init__(self, html: str) -> None:
        super().__init__(html, "html.parser")

    def handle_starttag(self, name: str, *more: Any, **options: Any) -> Tag | None:
        self.endData()
        while self.currentTag and self.currentTag.name in _ENDS.get(name, ()):
            self.popTag()
        return super().handle_starttag(name, *more, **options)


def form_of(html: str) -> Markup:
    """Read apart, since in the page one </div> too many would end it before its controls."""
    found = _FORM.search(html)
    return Markup(found[0] if found else "")
