"""Exports and the report, for scripts."""

from typing import Any

from django.http import FileResponse, HttpRequest
from ninja import Router
from ninja.errors import ValidationError

from torbel.web.console import access, data
from torbel.web.console.api.schemas import Failure

router = Router()
_FAILURES: dict[Any, object] = {200: None, frozenset({400, 401, 404, 422, 429, 500, 504}): Failure}


def _gives(kind: str) -> dict[str, Any]:
    described: dict[str, Any] = {"responses": {200: {"content": {kind: {}}}}}
    return {"response": _FAILURES, "openapi_extra": described}


@router.get("/sessions/{slug:id}/export", **_gives("application/zip"))
def export(
    request: HttpRequest,
    id: str,
    format: str = "csv",
    scope: str = "session",
    identified: bool = False,
) -> FileResponse:
    """A zip of the tables, as csv, stata, parquet or otree. The scope is session or study."""
    user, session = access.researcher(request), access.find_session(request, id)
    given = {"format": format, "scope": scope, "identified": identified}
    return _send(data.ExportRequest(user, session, given))


@router.get("/sessions/{slug:id}/report", **_gives("text/html"))
def report(request: HttpRequest, id: str, scope: str = "session") -> FileResponse:
    """One HTML file. The scope is session or study."""
    user, session = access.researcher(request), access.find_session(request, id)
    given = {"scope": scope, "download": True}
    return _send(data.ReportRequest(user, session, given, request.FILES))


@router.post("/sessions/{slug:id}/report", **_gives("text/html"))
def report_with_baselines(request: HttpRequest, id: str, scope: str = "session") -> FileResponse:
    """The same, beside published data: multipart files, each under its baseline's name."""
    return report(request, id, scope)


def _send(asked: data.ExportRequest | data.ReportRequest) -> FileResponse:
    if not asked.is_valid():
        problems = [("files" if key == "__all__" else key, text) for key, text in asked.problems()]
        raise ValidationError([{"loc": [key], "msg": text} for key, text in problems])
    return asked.response()
