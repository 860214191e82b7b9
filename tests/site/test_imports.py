"""A server's threads load large libraries when they first need them."""

import subprocess
import sys

# Each thread holds the lock of the module that the other needs.
FILES = {
    "big/__init__.py": "import time; time.sleep(0.2)\nfrom big.models import Model",
    "big/models.py": "import big\nModel = 1",
}
RACE = """
from concurrent.futures import ThreadPoolExecutor
from torbel.infra.imports import take_turns

def by_the_top():
    from big import Model

def by_a_module():
    from big.models import Model

take_turns()
with ThreadPoolExecutor() as pool:
    for each in [pool.submit(by_the_top), pool.submit(by_a_module)]:
        each.result()
"""


def test_two_threads_that_come_into_a_library_by_different_ways_both_get_all_of_it(tmp_path):
    (tmp_path / "big").mkdir()
    for name, code in FILES.items():
        (tmp_path / name).write_text(code)
    subprocess.run([sys.executable, "-c", RACE], cwd=tmp_path, check=True, timeout=60)
