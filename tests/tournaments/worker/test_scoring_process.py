import asyncio
import multiprocessing

from matches import detectors
from matches.cases import Brief, Case
from matches.judging import judge
from tests.support.playing import passage, summary
from tournaments.worker.scoring_process import WORTH_A_PROCESS, ProcessScorer


def test_verdicts_are_the_same_on_the_thread_in_the_process_and_after_its_death():
    lexical = detectors.get("lexical")
    cases = [Case(Brief("summary", passage(n)), summary(n, n % 2)) for n in range(WORTH_A_PROCESS)]
    scorer = ProcessScorer(lexical)

    def verdicts():
        return asyncio.run(scorer.score(cases))[0]

    on_thread = verdicts()
    scorer._started.result(timeout=60)
    in_process = verdicts()
    [child] = multiprocessing.active_children()
    child.kill()
    assert on_thread == in_process == verdicts() == judge(lexical, cases)
    scorer.close()
