import os
import socket
import subprocess
import sys
from contextlib import contextmanager

import pytest
from django.core.management import CommandError

from matches.models import Step
from matches.referee.steps import read_step
from roster.models import Agent
from tests.support.mock_endpoint import MockEndpoint, completion, error, prompt_of
from tests.support.playing import number_in, play, run, summary, write_tournament
from tests.support.processes import MANAGE, eventually, free_port

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("impatient")]


@contextmanager
def example_agent(model, **variables):
    port = free_port()
    env = os.environ | {"MODEL_URL": model.url, "MODEL": "m", "PORT": str(port), **variables}
    command = [sys.executable, "-S", MANAGE.parent / "examples" / "agent.py"]
    with subprocess.Popen(command, env=env, stderr=subprocess.DEVNULL) as process:
        try:
            eventually(lambda: listening(port))
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def better_when_told(body):
    redraft = "What was wrong" in prompt_of(body)
    return completion(summary(number_in(body)) if redraft else "IDK", (300, 60))


def test_the_example_agent_redrafts_and_is_charged_what_its_model_used(tmp_path):
    with MockEndpoint(better_when_told) as model, example_agent(model) as url:
        agents = [{"name": "agent", "url": url, "protocol": "mashq", "model": None}]
        agents.append({"name": "plain", "url": model.url})
        rows = play(write_tournament(tmp_path, agents, rounds=1, review_budget=1))
    assert [rows["agent"][cost] for cost in ("calls", "tokens", "reviews")] == [2, 720, 1]
    assert (rows["agent"]["answer_rate"], rows["agent"]["wins"]) == (1, 1)
    assert Agent.objects.get(name="agent").strategy == "remote"
    saved = Step.objects.filter(run__agent__name="agent", kind="reply").first()
    assert read_step(saved.kind, saved.data).reply.decision.action == "score"


def test_the_example_agent_checks_its_key_and_reports_its_models_failure(monkeypatch):
    monkeypatch.setenv("A_KEY", "sk-test-123456")
    model = MockEndpoint(lambda body: error(500))
    with model, example_agent(model, AGENT_KEY="sk-test-123456") as url:
        for flags, reaches_the_model in ([], False), (["--key-env", "A_KEY"], True):
            with pytest.raises(CommandError, match="not ready"):
                run("check_endpoint", url, *flags)
            assert bool(model.requests) == reaches_the_model


@pytest.mark.parametrize(
    ("agent", "named"),
    [
        ({"protocol": "mashq", "strategy": "single"}, "must be remote"),
        ({"strategy": "remote"}, "mashq protocol"),
        ({"protocol": "anthropic", "model": None}, "model: is required"),
    ],
)
def test_a_file_is_refused_if_protocol_and_agent_do_not_fit(tmp_path, agent, named):
    with MockEndpoint(better_when_told) as mock, pytest.raises(CommandError, match=named):
        agents = [{"name": "a", "url": mock.url}, {"name": "b", "url": mock.url} | agent]
        play(write_tournament(tmp_path, agents))
