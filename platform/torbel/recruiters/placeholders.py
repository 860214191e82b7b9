"""What is left in a link when nobody filled the id in. All who came by it would be one person."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

_GUID = re.compile(r"\{[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\}", re.IGNORECASE)
_TEMPLATE = re.compile(
    r"""
    \{.*\} | \[.*\] | ^<+[^<>]*>+$ | ^«.*»$ | \*\|.*\|\*   # {id}, ${e://Field/id}, [%id%], <id>
    | ([%#$@~|!*]|__)[a-z][a-z_. -]*\d?\1                  # %RID%, ##id##, __ID__
    | ^[$%][a-z_]+$ | %\(\w+\)s                            # $RID, %s
    | (\b|_)undefined\b
    """,
    re.IGNORECASE | re.VERBOSE,
)
# Without punctuation: a program's word for nothing, or the name of the id in place of the id.
_WORD = re.compile(
    r"""
    | null | none | nil | nan | na | unknown | missing | empty | true | false | placeholder | x{3,}
    | (your|their|insert|enter)?
      (participant|respondent|panell?ist|subject|user|worker|prolific|sona|survey|unique)?
      ([pru]?id|code|identifier)(here)?
    """,
    re.VERBOSE,
)


def is_placeholder(id: str, parameters: Iterable[str] = ()) -> bool:
    """`parameters` are the names in the link, since `?ticket=TICKET` is unfilled too."""
    if _GUID.fullmatch(id):
        return False
    plain = unquote(id)  # A link that has passed through a panel may be escaped twice.
    word = _letters(plain)
    return bool(_TEMPLATE.search(plain) or _WORD.fullmatch(word)) or any(
        word == _letters(name) for name in parameters
    )


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
