import asyncio
import multiprocessing
import subprocess
import sys

from matches import detectors
from matches.cases import Brief, Case
from matches.judging import judge
from tests.support.playing import passage, summary
from tournaments.worker.scoring_process import WORTH_A_PROCESS, ProcessScorer


def test_verdicts_are_the_same_on_the_thread_in_two_processes_and_after_a_death(monkeypatch):
    monkeypatch.setenv("MASHQ_THREADS", "2")
    lexical = detectors.get("lexical")
    cases = [Case(Brief("summary", passage(n)), summary(n, n % 2)) for n in range(WORTH_A_PROCESS)]
    scorer = ProcessScorer(lexical)

    def verdicts():
        return asyncio.run(scorer.score(cases))[0]

    on_thread = verdicts()
    for process in scorer._processes:
        process.started.result(timeout=60)
    in_process = verdicts()
    child, _ = multiprocessing.active_children()
    child.kill()
    assert on_thread == in_process == verdicts() == judge(lexical, cases)
    scorer.close()


def test_a_script_without_a_main_guard_runs_once(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import asyncio\n"
        "from matches import detectors\n"
        "from tournaments.worker import scoring_process\n"
        "scoring_process.WORTH_A_PROCESS = 0\n"
        "scorer = scoring_process.ProcessScorer(detectors.get('lexical'))\n"
        "asyncio.run(scorer.score([]))\n"
        "print(scorer._processes[0].started.result()[0])\n"
    )
    assert subprocess.check_output([sys.executable, script], text=True) == "[]\n"
