import asyncio
from types import SimpleNamespace

from matches import detectors
from matches.cases import Brief, Case
from matches.judging import judge
from tests.support.playing import passage, summary
from tournaments.worker import scoring_queue


def test_a_batch_sent_again_while_it_was_queued_is_scored_once(redis, settings, monkeypatch):
    settings.SCORING_SECONDS, queue, client = 0.1, [], redis.client

    def send_task(name, args, argsrepr):
        queue.append(args[0])
        if len(queue) == 2:
            scoring_queue.serve(queue[0])

    monkeypatch.setattr(scoring_queue, "current_app", SimpleNamespace(send_task=send_task))
    monkeypatch.setattr(scoring_queue, "_redis", lambda: client)
    lexical, cases = detectors.get("lexical"), [Case(Brief("summary", passage(1)), summary(1))]
    verdicts, _ = asyncio.run(scoring_queue.QueueScorer(lexical).score(cases))
    assert verdicts == judge(lexical, cases)
    scoring_queue.serve(queue[1])
    assert client.llen(queue[1]["reply_to"]) == 0
