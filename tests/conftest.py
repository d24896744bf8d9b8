import gc
import os

import pytest
from hypothesis import settings

from tests.support.servers import Postgres, Redis

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        by_fixture = {"db", "transactional_db"} & set(item.fixturenames)
        if by_fixture or item.get_closest_marker("django_db"):
            item.add_marker("database")


def pytest_collection_finish():
    """What has been imported lives to the end, so no collection need look at it again."""
    gc.freeze()


def pytest_runtest_setup(item):
    if item.get_closest_marker("models"):
        _skip_unless_all("download and run the real models")
    if item.get_closest_marker("browser"):
        _skip_unless_all("drive Chromium")


def _skip_unless_all(what):
    if not (os.environ.get("CI") or os.environ.get("MASHQ_TEST_ALL")):
        pytest.skip(f"set MASHQ_TEST_ALL=1 to {what}")


@pytest.fixture(scope="session")
def postgres():
    _skip_unless_all("start PostgreSQL")
    with Postgres() as server:
        yield server


@pytest.fixture
def redis():
    _skip_unless_all("start Redis")
    with Redis() as server:
        yield server


@pytest.fixture
def impatient(monkeypatch):
    """Failing endpoints and detectors are retried without the usual waits."""
    from roster.protocols import retries
    from tournaments.worker import scorers

    monkeypatch.setattr(retries, "DEFAULT", retries.BRIEF)
    monkeypatch.setattr(scorers, "RETRY_WAITS", (0, 0))
