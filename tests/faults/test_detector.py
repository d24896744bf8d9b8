import pytest

from tests.support.processes import eventually


@pytest.fixture
def breaker(site):
    """Installs the plug-in for the site's processes, and returns the file that breaks it."""
    site.install_detector("brittle", "tests.support.brittle_detector:Brittle")
    site.env["BRITTLE_WHILE"] = str(site.folder / "broken")
    return site.folder / "broken"


@pytest.mark.parametrize("site", ["sqlite", "celery"], indirect=True)
def test_a_detector_that_raises_costs_the_agents_nothing(site, gate, breaker, ends_well):
    site.env["MASHQ_LEASE_SECONDS"] = "3600"
    worker = site.begin(gate.field(), detector="brittle")
    gate.wait_until_full()
    breaker.touch()
    gate.open()
    eventually(lambda: site.job_states() == {"stalled"}, 120)
    jobs = site.rows("SELECT our_fault, detail FROM tournaments_job")
    assert all(ours and "it broke" in detail for ours, detail in jobs)
    site.resume(worker, after=breaker.unlink)
    ends_well(repeats=0)
