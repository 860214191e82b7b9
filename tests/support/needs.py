"""Programs and data that a user's machine may lack, and that CI must have."""

import os

import pytest


def needs(found, reason):
    """Return `found`. Without it, skip the test, or fail it in CI."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return found
