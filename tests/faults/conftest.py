from functools import cache

import pytest

from tests.support.gated_endpoint import Gate
from tests.support.sites import CelerySite, Site


@pytest.fixture(scope="session")
def migrated(postgres, tmp_path_factory):
    """The name of a database to copy."""
    url = postgres.new_database()
    Site(tmp_path_factory.mktemp("migrate"), DATABASE_URL=url).command("migrate")
    return url.rpartition("/")[2]


@pytest.fixture
def gate():
    with Gate() as gate:
        gate.quota = 3
        yield gate


@pytest.fixture
def site(request, tmp_path):
    """On Celery, unless parametrised indirectly with `sqlite` or `postgres`, which are embedded."""
    mode, fixture = getattr(request, "param", "celery"), request.getfixturevalue
    if mode == "sqlite":
        site = Site(tmp_path)
    else:
        shared = {"DATABASE_URL": fixture("postgres").new_database(fixture("migrated"))}
        on_celery = mode == "celery"
        site = (
            CelerySite(tmp_path, fixture("redis"), **shared)
            if on_celery
            else Site(tmp_path, **shared)
        )
    with site:
        yield site


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory):
    """The results, and the number of calls, of the gate's field when nothing goes wrong."""

    @cache
    def play(**rules):
        with Gate() as gate, Site(tmp_path_factory.mktemp("undisturbed")) as site:
            assert site.begin(gate.field(), **rules).wait(120) == 0
            results = site.results()
            assert len({h for _, _, _, h, *_ in results["answers"]}) > 1
            assert results["spend"][0][0] == len(gate.requests)
            return results, len(gate.requests)

    return play


@pytest.fixture
def ends_well(site, gate, undisturbed):
    def check(*, repeats, cancelled=0, **rules):
        """Of the repeated calls, the ledger has those that a living worker `cancelled`."""
        gate.open()
        site.finish()
        results, calls = undisturbed(**rules)
        found = site.results()
        if cancelled:
            assert found["spend"][0][0] == calls + cancelled
            found["spend"] = results["spend"]
        assert found == results
        assert calls <= len(gate.requests) <= calls + repeats

    return check
