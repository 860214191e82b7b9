"""Runs a command in a process of its own, forked from one that has the libraries loaded.

The tests run hundreds of commands, and importing takes longer than most of them do.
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
    "babel.numbers",
    "celery.app.base",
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
    "genai_prices",
    "markdown_it",
    "nh3",
    "pydantic.networks",
    "pydantic_ai.direct",
    "pydantic_ai.models.anthropic",
    "pydantic_ai.models.openai",
    "anthropic.resources",
    "openai.resources",
    "pydantic_ai.models.google",
    "pydantic_ai.models.openrouter",
    "rich.progress",
    "segno",
    "torbel.cli",
    "torbel.studies.estimate",
    "torbel.studies.reader",
    "torbel_agents.player",
    "torbel_experiments.bargaining",
    "torbel_experiments.donor",
    "torbel_experiments.public_goods",
]


def run(arguments, cwd, env, timeout, started=lambda pid: None):
    """As `subprocess.run` of `python -m torbel`, with the output captured as text."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(_LIBRARIES)
    with tempfile.TemporaryDirectory() as folder:
        outputs = [Path(folder, name) for name in ("stdout", "stderr")]
        child = context.Process(target=_main, args=(arguments, cwd, env, outputs))
        child.start()
        started(child.pid)
        child.join(timeout)
        if child.is_alive():
            child.kill()
            raise subprocess.TimeoutExpired(arguments, timeout)
        texts = [path.read_text(encoding="utf-8") for path in outputs]
    return subprocess.CompletedProcess(arguments, child.exitcode, *texts)


def _main(arguments, cwd, env, outputs):
    from torbel.cli import main

    gc.freeze()  # A sweep would copy every page that is shared with the parent.
    for descriptor, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), descriptor)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.argv = ["torbel", *arguments]
    sys.dont_write_bytecode = False
    main()
