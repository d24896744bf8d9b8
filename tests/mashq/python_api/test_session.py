"""`import mashq` in programs of its own: a script, an event loop and a notebook's kernel."""

import asyncio
import signal
import subprocess
import sys

import nbformat
import pytest
from nbclient import NotebookClient

from tests.support.mock_endpoint import MockEndpoint, prompt_of
from tests.support.playing import summariser
from tests.support.processes import MANAGE, environment, eventually, migrated_home, started

ROOT = MANAGE.parent
# It has no `if __name__ == "__main__"`, so a spawned process would run it again.
SCRIPT = """
import asyncio, gc, logging, os, signal, sys, time

def settings():
    handlers = [signal.getsignal(each) for each in (signal.SIGINT, signal.SIGTERM)]
    timing = sys.getswitchinterval(), gc.get_threshold(), gc.isenabled(), gc.get_freeze_count()
    logs = logging.root.handlers[:], logging.root.level
    return dict(os.environ), sys.path[:], time.tzname, handlers, timing, logs

print("started")
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts without it
before = settings()
import mashq
assert not {"django", "numpy"} & set(sys.modules)
from tests.support.playing import passage

def play():
    agents = [{"name": name, "model": name} for name in ("good", "sloppy")]
    return mashq.play(
        board="news", tasks=map(passage, range(80)), detector="lexical", rounds=3, agents=agents,
        endpoint={"url": sys.argv[1], "concurrency": 4},
    )

async def cell():
    return play()

loop = asyncio.new_event_loop()
call = play if sys.argv[2] == "plain" else lambda: loop.run_until_complete(cell())
try:
    call()
except KeyboardInterrupt:
    print("interrupted", flush=True)
print([(row.agent, row.tasks) for row in call()])
assert settings() == before
"""


@pytest.mark.parametrize("way", ["plain", "loop"])
def test_play_is_interrupted_and_resumed_and_leaves_the_process_as_it_was(tmp_path, way):
    log, script, held = tmp_path / "log", tmp_path / "script.py", []
    script.write_text(SCRIPT)

    async def respond(body):
        if len(mock.requests) > 10 and "interrupted" not in log.read_text():
            held.append(body)
            await asyncio.sleep(100)
        return summariser(body)

    env = environment(migrated_home(tmp_path / "home"), TZ="Asia/Tokyo", PYTHONPATH=str(ROOT))
    env.pop("OPENBLAS_NUM_THREADS", None)
    with (
        MockEndpoint(respond) as mock,
        started(env, mock.url, way, log=log, program=[script]) as process,
    ):
        eventually(lambda: held or process.poll() is not None)
        process.send_signal(signal.SIGINT)
        assert process.wait(120) == 0, log.read_text()
    said = log.read_text()
    assert (said.count("started"), said.count("interrupted")) == (1, 1)
    assert "[('good', 60), ('sloppy', 60)]" in said
    assert len(mock.requests) <= 120 + 8  # only the calls in flight are made again


def test_a_bad_setting_is_refused_and_does_not_end_the_program(tmp_path):
    code = "import mashq\ntry: mashq.standings('news')\nexcept mashq.Refused as error: print(error)"
    env = environment(tmp_path, MASHQ_LOG_LEVEL="loud")
    printed = subprocess.check_output([sys.executable, "-c", code], env=env, cwd=ROOT, text=True)
    assert printed.startswith("MASHQ_LOG_LEVEL must be")


def test_the_example_notebook_runs_and_is_saved_without_results(tmp_path):
    notebook = nbformat.read(ROOT / "examples" / "choose-a-prompt.ipynb", 4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs for cell in cells)

    def respond(body):
        return summariser(body | {"model": "sloppy" * ("two sentences" in prompt_of(body))})

    with MockEndpoint(respond) as mock:
        cells[0].source += (
            f"\nENDPOINT['url'], DETECTOR = {mock.url!r}, 'lexical'"
            "\nfrom tests.support.playing import passage"
            "\nTASKS = [passage(n) for n in range(50)]"
        )
        env = environment(migrated_home(tmp_path), PYTHONPATH=str(ROOT), IPYTHONDIR=str(tmp_path))
        NotebookClient(notebook, timeout=120).execute(env=env)

    shown = [[output.get("data", {}) for output in cell.outputs] for cell in cells]
    assert any("<td>Careful</td>" in each.get("text/html", "") for each in shown[1])
    assert any("application/vnd.plotly.v1+json" in each for each in shown[1])
    assert "`Brief` is worse than" in shown[4][-1]["text/markdown"]
    assert len(mock.requests) == 96
