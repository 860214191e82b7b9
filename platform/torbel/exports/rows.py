"""Every row of a session's tables, with its values as Python's own types."""

import io
from collections.abc import Iterator

from torbel.exports.society import Row
from torbel.exports.writer import _calls, _rows
from torbel.live.models import Session


def session_rows(session: Session) -> Iterator[tuple[str, Row]]:
    for table, row in _rows(session, io.BytesIO(), False):
        yield table, {"session": session.pk, **row}


def call_rows(session: Session) -> Iterator[Row]:
    return _calls(session)
