import os

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    wanted = os.environ.get("CI") or os.environ.get("MASHQ_TEST_MODELS")
    if item.get_closest_marker("models") and not wanted:
        pytest.skip("set MASHQ_TEST_MODELS=1 to download and run the real models")
