from collections.abc import Callable
from typing import TypeVar

from django.contrib.auth.decorators import login_required
from django.http import HttpResponseBase
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_safe

View = TypeVar("View", bound=Callable[..., HttpResponseBase])


def page(view: View) -> View:
    """For researchers who are signed in, and never cached."""
    return never_cache(login_required(require_safe(view)))


def form_page(view: View) -> View:
    return never_cache(login_required(require_http_methods(["GET", "HEAD", "POST"])(view)))
