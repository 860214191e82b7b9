from functools import lru_cache

import nh3
from markdown_it import MarkdownIt

_MARKDOWN = MarkdownIt("commonmark").enable("table")


@lru_cache(maxsize=256)
def to_html(markdown: str) -> str:
    """Links open in a new tab, so that nobody leaves a game by reading its consent form."""
    return nh3.clean(
        _MARKDOWN.render(markdown), set_tag_attribute_values={"a": {"target": "_blank"}}
    )
