from collections.abc import Callable
from typing import TypeVar, cast

from django.contrib.auth.decorators import login_required
from django.http import HttpResponseBase
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_safe

from torbel.web.console.single_use_forms import once

View = TypeVar("View", bound=Callable[..., HttpResponseBase])


def page(view: View) -> View:
    """For researchers who are signed in, and never cached."""
    return never_cache(login_required(require_safe(view)))


def form_page(view: View) -> View:
    """A page that also takes forms, each of which acts once."""
    methods = require_http_methods(["GET", "HEAD", "POST"])
    return never_cache(login_required(methods(cast(View, once(view)))))
