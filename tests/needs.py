import os

import pytest


def unavailable(what):
    """Skip on a machine that lacks `what`; in CI, where all is installed, fail."""
    if os.environ.get("CI"):
        pytest.fail(f"CI must provide {what}")
    pytest.skip(f"needs {what}")
