"""The API's sign-in, and its one shape of error."""

from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import SuspiciousOperation
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.http.multipartparser import MultiPartParserError
from django.urls import path, re_path
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from ninja import NinjaAPI
from ninja.errors import AuthenticationError, HttpError, ValidationError
from ninja.security import HttpBearer

from torbel.sessions.interventions import Refused
from torbel.web.console.api import data, leaderboard, payments, replay, routes, studies
from torbel.web.console.export_jobs import NotMade
from torbel.web.console.opening import NotOpened
from torbel.web.console.studies.store import NotStored, Stale
from torbel.web.console.tokens import holder

_STATUSES: dict[type[Exception], int] = {
    HttpError: 400,
    MultiPartParserError: 400,
    SuspiciousOperation: 400,
    AuthenticationError: 401,
    Http404: 404,
    Refused: 409,
    Stale: 409,
    NotOpened: 422,
    NotStored: 422,
    ValidationError: 422,
}


class Token(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        if user := holder(token):
            request.user = user
        return user


def _failure(status: int, error: str, problems: Iterable[tuple[str, str]] = ()) -> HttpResponse:
    listed = [{"key": key, "problem": problem} for key, problem in problems]
    return JsonResponse({"error": error, "problems": listed}, status=status)


def _explain(request: HttpRequest, error: Any) -> HttpResponse:
    status = next(_STATUSES[kind] for kind in type(error).__mro__ if kind in _STATUSES)
    if isinstance(error, AuthenticationError):
        response = _failure(status, "Send a token from the console: Authorization: Bearer TOKEN.")
        response["WWW-Authenticate"] = "Bearer"
        return response
    if isinstance(error, ValidationError):
        problems = [(str(detail["loc"][-1]), detail["msg"]) for detail in error.errors]
        return _failure(status, "The request is not valid.", problems)
    return _failure(status, str(error), getattr(error, "problems", ()))


def _not_made(request: HttpRequest, error: Any) -> HttpResponse:
    return _failure(error.status, str(error))


def _in_json(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Ninja answers a wrong method in plain text, and has no handler for that."""

    @wraps(view)
    def respond(request: HttpRequest, **arguments: object) -> HttpResponse:
        response = view(request, **arguments)
        if response.status_code == 405:
            allowed = response["Allow"]
            response = _failure(405, f"This route takes {allowed}.")
            response["Allow"] = allowed
        return response

    return never_cache(respond)


@csrf_exempt
def _no_route(request: HttpRequest) -> HttpResponse:
    return _failure(404, "There is no such route. See /api/openapi.json.")


api = NinjaAPI(title="Torbel", version="1", auth=Token(), docs_url=None, urls_namespace="api")
api.add_router("", studies.router)
api.add_router("", routes.router)
api.add_router("", payments.router)
api.add_router("", replay.router)
api.add_router("", data.router)
api.add_router("", leaderboard.router)
api.add_exception_handler(NotMade, _not_made)
for kind in _STATUSES:
    api.add_exception_handler(kind, _explain)
_routes = api.urls
for route in _routes[0]:
    route.callback = _in_json(route.callback)  # type: ignore[arg-type]

urlpatterns = [path("", _no_route), path("", _routes), re_path("", _no_route)]
