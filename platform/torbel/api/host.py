"""Runs Torbel's code inside a process that is somebody else's, and leaves that as it was."""

import contextvars
import logging
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import cache
from importlib import import_module
from typing import TypeVar

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import connections

from torbel.api.errors import TorbelError
from torbel.infra import diagnostics, extras, home
from torbel.site.setup import open_data

T = TypeVar("T")

_setting_up = threading.Lock()


def call(work: Callable[[], T], on_interrupt: Callable[[], None] | None = None) -> T:
    """Does the work with Django set up, on a thread of its own. A notebook's own thread runs an
    event loop, beside which Django refuses queries and `asyncio.run` fails.

    With `on_interrupt`, the first interrupt calls that, and is raised once the work has ended.
    """
    done: Future[T] = Future()

    def run() -> None:
        try:
            with _setting_up:
                _set_up()
            done.set_result(_plainly(work))
        except BaseException as error:
            done.set_exception(error)

    # By the context, a notebook knows which cell's output this is.
    context = contextvars.copy_context()
    try:
        threading.Thread(target=context.run, args=[run], name="torbel", daemon=True).start()
        _wait_for(done)
    except KeyboardInterrupt:
        if on_interrupt:
            on_interrupt()
            _wait_for(done)
        raise KeyboardInterrupt from None
    return done.result()


def _plainly(work: Callable[[], T]) -> T:
    from torbel.api.study import with_lines
    from torbel.site import plain_errors

    try:
        return work()
    except plain_errors.PLAIN as error:
        raise TorbelError(with_lines(plain_errors.describe(error))) from error
    finally:
        connections.close_all()


def _wait_for(done: Future[T]) -> None:
    # On Windows, no interrupt breaks into a wait without an end.
    while not done.done():
        wait([done], timeout=0.1)


@cache
def _set_up() -> None:
    try:
        # Before a run is paid for, and not when its tables are first wanted.
        extras.require("pandas", "Working from Python", "pandas")
        if not (settings.configured or os.environ.get("DJANGO_SETTINGS_MODULE")):
            _configure()
        if "torbel.storage" not in settings.INSTALLED_APPS:
            raise TorbelError("This process runs another Django project. Use Torbel in its own.")
        open_data()
    except (ImproperlyConfigured, extras.MissingExtra) as error:
        raise TorbelError(str(error)) from None
    # The data stays where it is though the working folder changes, for `!torbel` commands too.
    os.environ["TORBEL_HOME"] = str(home.folder())


def _configure() -> None:
    """Given a settings module, Django would set the process's time zone and all its logging."""
    ours = vars(import_module("torbel.site.settings"))
    settings.configure(LOGGING_CONFIG=None, **{k: v for k, v in ours.items() if k.isupper()})
    handler = logging.StreamHandler()
    handler.addFilter(diagnostics.Redact())
    for name in ("torbel", "torbel_agents"):
        logging.getLogger(name).addHandler(handler)
        logging.getLogger(name).propagate = False
