"""Runs a command in a process of its own, forked from one that has the libraries loaded.

The tests run hundreds of commands and servers, and importing takes longer than most of them do.
"""

import gc
import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

AVAILABLE = "forkserver" in multiprocessing.get_all_start_methods()

_LIBRARIES = [
    "anthropic.resources",
    "autobahn.websocket.protocol",
    "babel.numbers",
    "boto3",
    "celery.app.base",
    "celery.apps.worker",
    "django.contrib.auth.hashers",
    "django.core.management.commands.migrate",
    "django.db.backends.sqlite3.base",
    "django.db.migrations",
    "django.db.models",
    "django.forms",
    "django.shortcuts",
    "django.template.defaulttags",
    "django.test",
    "django.urls",
    "filelock",
    "genai_prices",
    "markdown_it",
    "nh3",
    "openai.resources",
    "prometheus_client",
    "psycopg",
    "psycopg_pool",
    "pydantic.networks",
    "pydantic_ai.direct",
    "pydantic_ai.models.anthropic",
    "pydantic_ai.models.google",
    "pydantic_ai.models.openai",
    "pydantic_ai.models.openrouter",
    "redis.asyncio",
    "rich.progress",
    "segno",
    "torbel.cli",
    "torbel.studies.estimate",
    "torbel.studies.reader",
    "torbel_agents.player",
    "torbel_experiments.bargaining",
    "torbel_experiments.donor",
    "torbel_experiments.island",
    "torbel_experiments.public_goods",
    "twisted.internet.asyncioreactor",
    "twisted.internet.endpoints",
    "twisted.web.http",
]


class Process:
    """`python -m torbel`, with what tests need of `Popen`. Its output is added to two files."""

    def __init__(self, arguments, cwd, env, stdout, stderr):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(_LIBRARIES)
        self._child = context.Process(target=_main, args=(arguments, cwd, env, [stdout, stderr]))
        self._child.start()
        self.pid = self._child.pid
        self.kill, self.terminate = self._child.kill, self._child.terminate

    def poll(self):
        return self._child.exitcode

    def wait(self, timeout=None):
        self._child.join(timeout)
        if self._child.exitcode is None:
            self.kill()
            raise subprocess.TimeoutExpired("torbel", timeout)
        return self._child.exitcode


def run(arguments, cwd, env, timeout, started=lambda pid: None):
    """As `subprocess.run`, with the output captured as text."""
    with tempfile.TemporaryDirectory() as folder:
        outputs = [Path(folder, name) for name in ("stdout", "stderr")]
        child = Process(arguments, cwd, env, *outputs)
        started(child.pid)
        code = child.wait(timeout)
        texts = [path.read_text(encoding="utf-8") for path in outputs]
    return subprocess.CompletedProcess(arguments, code, *texts)


def _main(arguments, cwd, env, outputs):
    from torbel.cli import main

    gc.freeze()  # A sweep would copy every page that is shared with the parent.
    for descriptor, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND), descriptor)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.argv = ["torbel", *arguments]
    sys.dont_write_bytecode = False
    main()
