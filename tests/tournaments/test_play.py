import asyncio
from collections import Counter

import pytest
from django.core.management import CommandError

from matches.models import Answer, Board, Round, Run, Task
from roster.models import Agent
from tests.support.mock_endpoint import MockEndpoint, completion, error
from tests.support.playing import number_in, play, standings, summariser, summary, write_tournament
from tournaments.models import Job, Tournament

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("impatient")]


def singles(mock, *names):
    return [{"name": name, "url": mock.url} for name in names]


def test_each_agent_answers_each_task_once_and_is_charged_what_was_reported(tmp_path):
    with MockEndpoint(summariser) as mock:
        rows = play(write_tournament(tmp_path, singles(mock, "a", "b", "sloppy"), rounds=3))
    assert len(mock.requests) == 3 * 3 * 4
    assert sum(row["tokens"] for row in rows.values()) * 12 == pytest.approx(mock.tokens)
    assert all(row["answer_rate"] == 1 and row["usd"] is None for row in rows.values())
    assert (rows["sloppy"]["rank"], rows["sloppy"]["losses"]) == (3, 6)
    assert Tournament.objects.get().state == "finished"
    assert not Round.objects.filter(over=False).exists()


def test_playing_a_finished_file_again_only_reprints(tmp_path):
    with MockEndpoint(summariser) as mock:
        path = write_tournament(tmp_path, singles(mock, "a", "b"))
        assert play(path) == play(path)
    assert len(mock.requests) == 16


def test_a_board_never_repeats_a_task_or_rates_a_practice_one(tmp_path):
    with MockEndpoint(summariser) as mock:
        for seed in range(3):
            play(write_tournament(tmp_path, singles(mock, "a", "b"), rounds=3, seed=seed))
        with pytest.raises(CommandError, match=r"need 12 fresh tasks.* has 1 left"):
            play(write_tournament(tmp_path, singles(mock, "a", "b"), rounds=3, seed=3))
    asked = Counter(map(number_in, mock.requests))
    assert set(asked.values()) == {2}
    practice = {int(task.key[1:]) for task in Task.objects.filter(practice=True)}
    assert len(practice) == 3
    assert practice.isdisjoint(asked)


def test_best_of_n_keeps_its_best_draft_and_pays_for_all(tmp_path):
    drafts = Counter()

    async def third_is_good(body):
        drafts[body["model"], number_in(body)] += 1
        await asyncio.sleep(0.02)
        text = summary(number_in(body), drafts[body["model"], number_in(body)] != 3)
        return completion(text, (100, 10))

    with MockEndpoint(third_is_good) as mock:
        best = {"name": "best", "url": mock.url, "strategy": "best-of-n", "options": {"n": 4}}
        rows = play(write_tournament(tmp_path, [best, *singles(mock, "one")]))
    assert [rows["best"][cost] for cost in ("calls", "tokens", "reviews")] == [4, 440, 3]
    assert [rows["one"][cost] for cost in ("calls", "tokens", "reviews")] == [1, 110, 0]
    assert rows["best"]["seconds"] >= 0.08
    assert rows["best"]["mean_h"] > rows["one"]["mean_h"]
    assert not Answer.objects.filter(run__agent__name="best", text__contains="Mayor").exists()


@pytest.mark.parametrize("reply", [None, "", "IDK", "I'm sorry, but I cannot help with that. " * 9])
def test_an_agent_that_gives_non_answers_forfeits_at_any_price(tmp_path, reply):
    def respond(body):
        return completion(reply, (1, 1)) if body["model"] == "mute" else summariser(body)

    with MockEndpoint(respond) as mock:
        rows = play(write_tournament(tmp_path, singles(mock, "mute", "sloppy")))
    assert (rows["mute"]["mean_h"], rows["mute"]["answer_rate"], rows["mute"]["calls"]) == (0, 0, 1)
    assert standings("news", "--alpha", "0", "--beta", "1")["mute"]["losses"] == 2


def test_failing_on_some_tasks_gives_non_answers(tmp_path):
    def respond(body):
        fails = body["model"] == "picky" and (number_in(body) or 1) % 4 == 0
        return error(500) if fails else summariser(body)

    with MockEndpoint(respond) as mock:
        rows = play(write_tournament(tmp_path, singles(mock, "picky", "a"), rounds=4))
    failed = {a.task.key for a in Answer.objects.scored().filter(valid=False)}
    assert failed == {f"p{n}" for n in map(number_in, mock.requests) if n and n % 4 == 0} != set()
    assert rows["picky"]["answer_rate"] == 1 - len(failed) / 16


@pytest.mark.parametrize("status", [401, 429, 503])
def test_a_broken_endpoint_stalls_only_itself_and_resumes_without_paying_twice(tmp_path, status):
    answered, broken = [], True

    def respond(body):
        if body["model"] == "flaky":
            if broken and len(answered) >= 3:
                return error(status)
            answered.append(number_in(body))
        return summariser(body)

    with MockEndpoint(respond) as mock:
        path = write_tournament(tmp_path, singles(mock, "a", "b", "flaky"))
        with pytest.raises(CommandError, match="flaky is stalled"):
            play(path)
        assert dict(Job.objects.values_list("agent__name", "state")) == {
            "a": "done",
            "b": "done",
            "flaky": "stalled",
        }
        broken = False
        rows = play(path)
    assert len(answered) == len(set(answered)) == 8
    assert rows["flaky"]["answer_rate"] == 1


def test_agents_on_one_endpoint_share_its_concurrency_limit(tmp_path):
    async def slow(body):
        await asyncio.sleep(0.02)
        return summariser(body)

    with MockEndpoint(slow) as mock:
        agents = [{"name": n, "url": mock.url, "model": "m", "concurrency": 3} for n in "ab"]
        play(write_tournament(tmp_path, agents))
    assert mock.most_in_flight == 3


def test_an_edit_makes_a_new_version_only_after_the_agent_has_played(tmp_path):
    def respond(body):
        return error(404, "No such model.") if body["model"] == "typo" else summariser(body)

    def with_model(model):
        agents = [{"name": "a", "url": mock.url, "model": model}, *singles(mock, "b")]
        return write_tournament(tmp_path, agents)

    with MockEndpoint(respond) as mock:
        with pytest.raises(CommandError, match="a is stalled"):
            play(with_model("typo"))
        play(with_model("first"))
        assert Tournament.objects.count() == 1
        play(with_model("second"))
    versions = Agent.objects.filter(name="a").order_by("version")
    assert [(a.model, a.state) for a in versions] == [("first", "retired"), ("second", "approved")]
    assert Run.objects.filter(state="done").count() == 6  # the new version alone played again


def test_a_key_is_read_from_the_environment_and_never_stored(tmp_path, monkeypatch):
    monkeypatch.setenv("A_KEY", "sk-test-123456")
    with MockEndpoint(summariser) as mock:
        keyed = {"name": "a", "url": mock.url, "key_env": "A_KEY"}
        priced = {"name": "b", "url": mock.url, "input_price": 2, "output_price": 2}
        rows = play(write_tournament(tmp_path, [keyed, priced]))
    sent = {
        (b["model"], h.get("Authorization"))
        for b, h in zip(mock.requests, mock.headers, strict=True)
    }
    assert sent == {("a", "Bearer sk-test-123456"), ("b", None)}
    assert Agent.objects.get(name="a").team[0].sealed_key == ""
    assert rows["b"]["usd"] == pytest.approx(rows["b"]["tokens"] * 2e-6)


URL = "http://127.0.0.1:9/v1"


@pytest.mark.parametrize(
    ("keys", "agent", "named"),
    [
        ({"rounds": 0}, {}, "rounds"),
        ({"rounds": "3"}, {}, "rounds"),
        ({"round": 3}, {}, "round: is not a known key"),
        ({"board": None}, {}, "board: is required"),
        ({"board": "a b"}, {}, "board"),
        ({"detector": "oracle"}, {}, "detector"),
        ({"tasks": "absent.jsonl"}, {}, "tasks"),
        ({"tasks": "~absent.jsonl"}, {}, "tasks"),
        ({"tasks": "long" * 100}, {}, "tasks"),
        ({"rounds": 50}, {}, "rounds"),
        ({"alpha": 0, "beta": 0}, {}, "alpha and beta"),
        ({}, {"url": None}, r"agents\[2\].url: is required"),
        ({}, {"url": "ftp://example.org"}, r"agents\[2\].url"),
        ({}, {"protocol": "smoke"}, r"agents\[2\].protocol"),
        ({}, {"protocol": "local", "url": None}, r"agents\[2\].model"),
        ({}, {"strategy": "guess"}, "strategy"),
        ({}, {"strategy": "best-of-n", "options": {"n": 0}}, "options.n"),
        ({}, {"strategy": "best-of-n", "options": {"n": 5}}, "review budget"),
        ({}, {"options": {"n": 2}}, "options.n: is not a known key"),
        ({}, {"key_env": "NO_SUCH_VARIABLE"}, r"agents\[2\].key_env"),
        ({}, {"input_price": 1}, "output_price"),
        ({}, {"name": "a"}, "name 'a'"),
    ],
)
def test_a_bad_file_names_the_key_and_starts_nothing(tmp_path, keys, agent, named):
    agents = [{"name": "a", "url": URL}, {"name": "b", "url": URL} | agent]
    with pytest.raises(CommandError, match=named):
        play(write_tournament(tmp_path, agents, **keys))
    assert not any(model.objects.exists() for model in (Board, Task, Agent, Tournament))


def test_a_key_pasted_into_the_file_is_not_echoed(tmp_path):
    agents = [{"name": n, "url": URL, "key_env": "sk-live-abcdef"} for n in "ab"]
    with pytest.raises(CommandError, match="key_env") as refusal:
        play(write_tournament(tmp_path, agents))
    assert "abcdef" not in str(refusal.value)


def test_a_boards_rules_cannot_change(tmp_path):
    with MockEndpoint(summariser) as mock:
        play(write_tournament(tmp_path, singles(mock, "a", "b")))
        with pytest.raises(CommandError, match="tasks_per_match: the board news was made with 4"):
            play(write_tournament(tmp_path, singles(mock, "a", "b"), tasks_per_match=5))


@pytest.mark.models
@pytest.mark.timeout(600)
def test_the_real_model_is_judged_by_the_real_detector(tmp_path):
    small = {"protocol": "local", "model": "SmolLM2-135M"}
    twice = {"strategy": "best-of-n", "options": {"n": 2}}
    agents = [{"name": "once", **small}, {"name": "twice", **small, **twice}]
    keys = {"tasks": "starter", "detector": "default", "rounds": 1, "tasks_per_match": 1}
    rows = play(write_tournament(tmp_path, agents, **keys))
    assert rows["once"]["mean_h"] <= rows["twice"]["mean_h"] < 1
    assert rows["twice"]["mean_h"] > 0 and rows["twice"]["unsupported_rate"] is not None
    assert rows["twice"]["tokens"] > 1.5 * rows["once"]["tokens"] > 300
    assert rows["twice"]["seconds"] > rows["once"]["seconds"] > 0
