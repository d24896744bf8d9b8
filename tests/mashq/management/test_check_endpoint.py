import io

import pytest
from aiohttp import web
from django.core.management import CommandError, call_command

from tests.support.mock_endpoint import MockEndpoint, error, move
from tests.support.playing import run


def test_a_working_agent_passes_with_warnings_for_poor_answers(monkeypatch):
    monkeypatch.setenv("A_KEY", "sk-test-123456")
    with MockEndpoint(lambda turn: move("Ines Valtorta"), path="/v1") as mock:
        printed = run("check_endpoint", mock.url, "--key-env", "A_KEY")
    assert "warn  Task 1: 'Ines Valtorta' would score 0." in printed
    assert "ok    Task 2: 'Ines Valtorta' has H" in printed
    assert "usage was missing" in printed and printed.endswith("ready to play.\n")
    assert mock.headers[0]["Authorization"] == "Bearer sk-test-123456"
    assert mock.requests[1]["rivals"]


def test_naming_a_model_means_chat_completions():
    with MockEndpoint(lambda body: "Ines Valtorta") as mock:
        assert "ok    Task 2: reply" in run("check_endpoint", mock.origin, "--model", "m")


@pytest.mark.parametrize(
    ("respond", "finding"),
    [
        (lambda turn: error(401), "key was not accepted"),
        (lambda turn: web.json_response({"text": 1}), "could not be read: text"),
        (lambda turn: move("Yes.", action="score"), "does not allow score"),
        (lambda turn: move(""), "got no answer"),
    ],
)
def test_a_fault_is_named_and_fails_the_command(respond, finding):
    out = io.StringIO()
    with MockEndpoint(respond, path="/v1") as mock, pytest.raises(CommandError, match="not ready"):
        call_command("check_endpoint", mock.url, stdout=out, stderr=io.StringIO())
    assert any(line.startswith("FAIL") and finding in line for line in out.getvalue().splitlines())


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--protocol", "anthropic"], "needs --model"),
        (["--key-env", "NO_SUCH_VARIABLE"], "variable that is set"),
        (["--timeout", "nan"], "--timeout"),
    ],
)
def test_bad_arguments_call_nothing(flags, cause):
    with MockEndpoint(move, path="/v1") as mock, pytest.raises(CommandError, match=cause):
        run("check_endpoint", mock.url, *flags)
    assert not mock.requests


def test_play_proves_a_key_end_to_end_in_a_home_of_its_own(monkeypatch):
    monkeypatch.setenv("A_KEY", "sk-test-123456")
    with MockEndpoint(lambda body: "Ines Valtorta") as mock:
        printed = run("check_endpoint", mock.url, "--model", "m", "--key-env", "A_KEY", "--play")
    assert "First" in printed and "Second" in printed and printed.endswith("ready to play.\n")
    assert len(mock.requests) == 2 + 9
    assert {each["Authorization"] for each in mock.headers} == {"Bearer sk-test-123456"}


def test_play_fails_if_the_tournaments_calls_do(capfd):
    def respond(body):
        return error(400, "Not today.") if "temperature" in body else "Ines Valtorta"

    with MockEndpoint(respond) as mock, pytest.raises(CommandError, match="not ready"):
        run("check_endpoint", mock.url, "--model", "m", "--play")
    assert "3 calls of Second failed. The request was rejected" in capfd.readouterr().err


def test_a_host_that_the_site_allows_gets_no_warning(settings):
    with MockEndpoint(lambda body: "Ines Valtorta") as mock:
        assert "would refuse" in run("check_endpoint", mock.url, "--model", "m")
        settings.ENDPOINT_HOSTS = frozenset({"127.0.0.1"})
        assert "would refuse" not in run("check_endpoint", mock.url, "--model", "m")
