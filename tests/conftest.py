import os

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        by_fixture = {"db", "transactional_db"} & set(item.fixturenames)
        if by_fixture or item.get_closest_marker("django_db"):
            item.add_marker("database")


def pytest_runtest_setup(item):
    wanted = os.environ.get("CI") or os.environ.get("MASHQ_TEST_MODELS")
    if item.get_closest_marker("models") and not wanted:
        pytest.skip("set MASHQ_TEST_MODELS=1 to download and run the real models")


@pytest.fixture
def impatient(monkeypatch):
    """Failing endpoints and detectors are retried without the usual waits."""
    from roster.protocols import retries
    from tournaments.worker import scorers

    monkeypatch.setattr(retries, "DEFAULT", retries.BRIEF)
    monkeypatch.setattr(scorers, "RETRY_WAITS", (0, 0))
