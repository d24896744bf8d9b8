"""Faults inside the worker's own process."""

from collections import Counter

import pytest
from django.db import OperationalError
from django.db.models import Sum

from tests.support.mock_endpoint import MockEndpoint
from tests.support.playing import play, summariser, write_tournament
from tournaments.models import Spend
from tournaments.queue import jobs
from tournaments.scheduling import recurrences
from tournaments.worker import journal

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def calls_to_finish(tmp_path):
    def finish():
        with MockEndpoint(summariser) as mock:
            rows = play(write_tournament(tmp_path, [{"name": n, "url": mock.url} for n in "ab"]))
        assert [row["answer_rate"] for row in rows.values()] == [1, 1]
        return len(mock.requests)

    return finish


def test_a_step_of_the_sweep_that_always_fails_stops_nothing(monkeypatch, caplog, calls_to_finish):
    monkeypatch.setattr(recurrences, "start_due", lambda now: 1 / 0)
    assert calls_to_finish() == 16
    assert "ZeroDivisionError" in caplog.text


def test_a_claim_that_fails_is_made_again(monkeypatch, caplog, calls_to_finish):
    claims = iter([lambda *_: 1 / 0])
    claim = jobs.claim
    monkeypatch.setattr(jobs, "claim", lambda *args: next(claims, claim)(*args))
    assert calls_to_finish() == 16
    assert "ZeroDivisionError" in caplog.text


def test_a_commit_whose_receipt_is_lost_is_not_billed_twice(monkeypatch, calls_to_finish):
    commit, lost = journal.commit, Counter()

    def commit_then_disconnect(entries):
        signals = commit(entries)
        if not lost and Spend.objects.exists():
            lost["receipts"] += 1
            raise OperationalError("server closed the connection unexpectedly")
        return signals

    monkeypatch.setattr(journal, "commit", commit_then_disconnect)
    assert calls_to_finish() == Spend.objects.aggregate(n=Sum("calls"))["n"] == 16
    assert lost
