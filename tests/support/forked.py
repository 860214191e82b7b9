"""Runs a command in a process of its own, forked from one that has all the code loaded.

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


class Process:
    """`python -m torbel`, with what tests need of `Popen`. Its output is added to two files."""

    def __init__(self, arguments, cwd, env, stdout, stderr):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(["tests.support.preloaded"])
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
    from tests.support.preloaded import read_settings_again
    from torbel.cli import main

    gc.freeze()  # A sweep would copy every page that is shared with the parent.
    for descriptor, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND), descriptor)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.argv = ["torbel", *arguments]
    sys.dont_write_bytecode = False
    read_settings_again()
    main()
