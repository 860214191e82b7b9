"""What an oTree page shows and asks, read from its HTML."""

import json
import re
import time
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

from bs4 import BeautifulSoup, Tag

from torbel.otree.errors import Unplayable
from torbel.otree.forms import PageForm, read_form
from torbel.otree.text import attribute, hide_as_styled, label_of, text_of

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

_PATH = re.compile(r"/p/[^/]+/([^/]+)/([^/]+)/(\d+)")
_TIMER = re.compile(r"remainingTimeoutSeconds\s*=\s*(-?[\d.]+(?:e-?\d+)?)")
_JS_VARS = re.compile(r"\s*var js_vars = (.*);\s*", re.DOTALL)
_NOT_FOR_AGENTS = ".debug-info, .otree-chat, .otree-btn-back"
_LIBRARY = re.compile("/static/otree/|bootstrap|jquery|mathjax|katex|highcharts", re.IGNORECASE)
_SUBMITS = re.compile(r"\.(submit|requestSubmit)\(")


class Markup(BeautifulSoup):
    """Hand-written HTML, read as forgivingly as a browser reads it."""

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


@dataclass(frozen=True)
class Address:
    """Where a participant is. `app` is its NAME_IN_URL. Past the last page, `index` is 0."""

    path: str
    app: str = ""
    name: str = ""
    index: int = 0

    @classmethod
    def of(cls, path: str) -> Self:
        if found := _PATH.fullmatch(path):
            return cls(path, found[1], found[2], int(found[3]))
        if path.startswith("/OutOfRangeNotification/"):
            return cls(path)
        raise Unplayable(f"it leads to {path!r}, which is no page of the app.")


@dataclass(frozen=True)
class Page:
    """`deadline` is on the monotonic clock. A `scripted` page may be sent on by its JavaScript."""

    text: str
    form: PageForm
    is_wait: bool
    errors: str
    deadline: float | None
    live_path: str
    js_vars: Any
    scripted: bool
    has_chat: bool
    has_trials: bool

    @property
    def seconds_left(self) -> float | None:
        return None if self.deadline is None else max(0.0, self.deadline - time.monotonic())

    @property
    def seconds_to_answer(self) -> float | None:
        """An answer has to reach oTree before the time is up."""
        return self.seconds_left and max(0.0, self.seconds_left - 1)

    @property
    def is_dead_end(self) -> bool:
        """Nothing on it lets a person go on."""
        form = self.form
        return not (form.has_button or form.controls or self.scripted or self.live_path)


def read_page(html: str, is_wait: bool = False) -> Page:
    soup, form = Markup(html), form_of(html)
    has_chat = bool(soup.select(".otree-chat"))
    for tag in [*soup.select(_NOT_FOR_AGENTS), *form.select(_NOT_FOR_AGENTS)]:
        tag.extract()
    hide_as_styled(soup, soup, form)
    scripts = [tag.text for tag in soup.find_all("script")]
    timer = next(filter(None, map(_TIMER.search, scripts)), None)
    js_vars = next(filter(None, map(_JS_VARS.fullmatch, scripts)), None)
    live = soup.select_one("script#otree-live")
    own_code = [
        *(script for script in scripts if not _TIMER.search(script)),
        *(str(code) for tag in soup.find_all() for on, code in tag.attrs.items() if on[:2] == "on"),
    ]
    errors = soup.select(".otree-form-errors, .form-control-errors")
    return Page(
        text=text_of(soup),
        form=read_form(form, partial(_may_be_scripted, soup, own_code)),
        is_wait=is_wait,
        errors=" ".join(map(label_of, errors)),
        deadline=time.monotonic() + float(timer[1]) if timer else None,
        live_path=attribute(live, "data-socket-url") if live else "",
        js_vars=_json(js_vars[1]) if js_vars else {},
        scripted=any(map(_SUBMITS.search, own_code)),
        has_chat=has_chat,
        has_trials=bool(soup.select("#_trials-submit-form")),
    )


def _may_be_scripted(page: Markup, own_code: list[str], control: Tag) -> bool:
    """Whether the page's code names it, or has a file of its own, which might."""
    files = (attribute(script, "src") for script in page.select("script[src]"))
    # A script may put the name together, from this and a number.
    stems = {attribute(control, key).rstrip("0123456789_") for key in ("name", "id")} - {""}
    named = re.compile("|".join(rf"(?<![a-zA-Z]){re.escape(stem)}(?![a-zA-Z])" for stem in stems))
    code = (each for each in own_code if not _JS_VARS.fullmatch(each))
    return any(map(named.search, code)) or not all(map(_LIBRARY.search, files))


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return {}
