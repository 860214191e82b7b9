import re

from django import template
from django.forms.utils import flatatt
from django.utils.html import escape
from django.utils.safestring import SafeString

from torbel.web.console.editor.form import Node

register = template.Library()


@register.simple_tag
def control(node: Node) -> str:
    """The attributes by which the page's script saves a field, and a screen reader explains it."""
    described = [f"{node.id}-problem"] * bool(node.problems) + [f"{node.id}-help"] * bool(node.help)
    attributes = {
        "id": f"{node.id}-control",
        "name": node.key or "study.toml",
        "data-do": "set",
        "data-path": node.sent,
        "data-seen": node.text,
        "data-when-left": bool(node.extra.get("when_left")),
        # A browser would otherwise fill in what it held before a reload, unsaved.
        "autocomplete": None if node.draw == "checks" else "off",
        "aria-invalid": "true" if node.problems and node.draw != "checks" else None,
        "aria-describedby": " ".join(described) or None,
    }
    return flatatt(attributes)


@register.filter
def with_code(text: str) -> SafeString:
    """A docstring's `code`, without the quotation marks that only the file needs."""
    bare = re.sub('`"([^`"]*)"`', r"`\1`", text)
    return SafeString(re.sub("`([^`]*)`", r"<code>\1</code>", escape(bare)))
