"""Endpoints at their worst, beside agents that must not notice."""

import asyncio

import pytest
from aiohttp import web

from tests.support.mock_endpoint import MockEndpoint, completion, error
from tests.support.processes import eventually

MEGABYTE = b" " * 2**20
STATES = """
SELECT name, job.state FROM tournaments_job job JOIN roster_agent agent ON agent.id = agent_id
"""


async def hang():
    await asyncio.Event().wait()


async def trickle():
    while True:
        yield b" "
        await asyncio.sleep(0.05)


async def gigabyte(sent):
    for _ in range(1024):
        sent.append(len(MEGABYTE))
        yield MEGABYTE


@pytest.fixture
def hostile():
    sent = []
    manners = {
        "hangs": hang,
        "trickles": lambda: web.Response(body=trickle()),
        "limits": lambda: error(429, headers={"Retry-After": "3600"}),
        "fails": lambda: error(503, "Down\0 \ud800"),
        "babbles": lambda: web.Response(body=b"\xff\x00{[<html>"),
        "floods": lambda: web.Response(body=gigabyte(sent)),
        "unstorable": lambda: completion("Quay\0 \ud800 7", model="m\0"),
    }
    with MockEndpoint(lambda body: manners[body["model"]]()) as mock:
        mock.names, mock.sent = list(manners), sent
        yield mock


@pytest.mark.parametrize("site", ["sqlite", "celery"], indirect=True)
def test_bad_endpoints_hold_up_nobody_else(site, gate, hostile, undisturbed):
    site.env["MASHQ_LEASE_SECONDS"] = "3600"
    gate.open()
    bad = [{"name": name, "url": hostile.url, "concurrency": 2} for name in hostile.names]
    # No call times out, so the others cannot have finished by outwaiting one.
    site.begin(gate.field() + bad, call_seconds=3600)
    eventually(lambda: gate.requests)
    expected = {
        **dict.fromkeys([agent["name"] for agent in gate.field()] + ["unstorable"], "done"),
        **dict.fromkeys(["fails", "babbles", "floods"], "stalled"),
    }
    eventually(lambda: expected.items() <= dict(site.rows(STATES)).items(), 120)

    states, answers = dict(site.rows(STATES)), site.results()["answers"]
    assert states["hangs"] == states["trickles"] == "running"
    results, calls = undisturbed()
    assert [row for row in answers if row[0] != "unstorable"] == results["answers"]
    assert {row[3] for row in answers if row[0] == "unstorable"} == {0}
    assert len(gate.requests) == calls
    floods = sum(body["model"] == "floods" for body in hostile.requests)
    assert sum(hostile.sent) / floods < 64 * len(MEGABYTE)


@pytest.mark.parametrize("site", ["celery"], indirect=True)
def test_endpoints_that_never_finish_a_reply_do_not_outlast_the_deadline(site, hostile):
    bad = [{"name": name, "url": hostile.url} for name in ("hangs", "trickles")]
    site.begin(bad, call_seconds=0.5, deadline_hours=0.001)
    site.finish()
    assert set(site.results()["runs"]) == {"missed"}
