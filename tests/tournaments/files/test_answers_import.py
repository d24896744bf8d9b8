import html
import json
import re

import pytest
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError
from django.test import Client

from matches.models import Answer, Board, Run
from tests.support.mock_endpoint import MockEndpoint
from tests.support.playing import passage, play, run, standings, summariser, summary
from tournaments.models import Tournament
from tournaments.web import tokens
from tournaments.worker.foreground import play_to_end

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("impatient")]


def answers(agent, tasks=range(12), **more):
    return [
        {"agent": agent, "source": passage(n), "answer": summary(n, "sloppy" in agent), **more}
        for n in tasks
    ]


@pytest.fixture
def add(tmp_path):
    def add(rows, *flags):
        (path := tmp_path / "log.jsonl").write_text("\n".join(map(json.dumps, rows)))
        return run("import_answers", path, "--board", "logs", "--detector", "lexical", *flags)

    return add


def test_rows_become_a_ranked_private_board_once(add):
    rows = answers("good", tokens=90, usd=0.01) + answers("sloppy", tokens=30, usd=0.002)
    assert "Added 24 answers" in add(rows)
    table = standings("logs")
    assert [(name, row["rank"], row["tasks"]) for name, row in table.items()] == [
        ("good", 1, 12),
        ("sloppy", 2, 12),
    ]
    assert [row["mean_p"] for row in table.values()] == pytest.approx([1, 1 / 3])
    assert {(row["strategy"], row["seconds"]) for row in table.values()} == {("recorded", None)}
    assert not Board.objects.get().task_set.public
    assert "Added 0 answers" in add(rows)
    assert standings("logs") == table


def test_an_unknown_cost_counts_for_neither_side(add):
    add(answers("dear", tokens=9000, seconds=4) + answers("unmetered", seconds=2))
    table = standings("logs")
    assert (table["dear"]["mean_p"], table["unmetered"]["mean_p"]) == (1, 0.5)
    assert table["unmetered"]["tokens"] is None
    assert standings("logs", "--cost", "usd")["dear"]["rank"] is None


def test_missing_tasks_and_failed_calls_do_not_count_against_an_agent(add):
    failed = answers("gappy", [8], answer=None, error="Timeout")
    add(answers("whole") + answers("gappy", range(8)) + failed + answers("other"))
    gappy = standings("logs")["gappy"]
    assert (gappy["tasks"], gappy["answer_rate"], gappy["completion_rate"]) == (8, 1, 1)
    assert (gappy["losses"], gappy["provisional"]) == (0, False)


def test_a_later_file_meets_the_stored_runs(add):
    add(answers("sloppy"))
    add(answers("nameless"), "--agent", "good")
    table = standings("logs")
    assert (table["good"]["wins"], table["sloppy"]["losses"]) == (1, 1)


def test_a_live_agent_joins_from_a_file_and_only_it_is_called(add, tmp_path):
    add(answers("sloppy") + answers("sloppy too"))
    with MockEndpoint(summariser) as mock:
        keys = 'board = "logs"\ntasks = "logs"\nrounds = 1\n[[agents]]\nmodel = "m"\n'
        (path := tmp_path / "join.toml").write_text(f'{keys}name = "live"\nurl = "{mock.url}"')
        assert play(path)["live"]["rank"] == play(path)["live"]["rank"] == 1
        assert sum("Quay" in json.dumps(request) for request in mock.requests) == 12
        path.write_text(path.read_text().replace('"live"', '"sloppy"'))
        with pytest.raises(CommandError, match="belongs to recorded answers"):
            play(path)


def test_a_bad_row_stores_nothing(add):
    with pytest.raises(CommandError, match="Line 13: tokens must be a number"):
        add(answers("good") + answers("bad", tokens="many"))
    assert not Board.objects.exists()


def test_the_export_imports_as_the_same_standings(add, tmp_path):
    add(answers("good", tokens=90) + answers("sloppy"), "--public")
    (path := tmp_path / "export.jsonl").write_text(run("export_results", "--board", "logs"))
    run("import_results", path, "--board", "copy")
    found = [
        {n: (r["mean_q"], r["tokens"]) for n, r in standings(b).items()} for b in ("logs", "copy")
    ]
    assert found[0] == found[1]


def test_every_page_of_a_recorded_board_opens(add, client):
    costs = {"tokens": 9, "usd": 0.1}
    add(answers("good", **costs) + answers("sloppy") + answers("gappy", range(9)), "--public")
    match = "-".join(str(each.id) for each in Run.objects.order_by("round", "id")[:2])
    waiting, seen = ["/boards/logs/", "/boards/logs/?cost=usd", f"/matches/{match}/"], {}
    waiting += [f"/api/v1/matches/{match}{end}" for end in ("", "/answers")]
    while waiting:
        if (url := waiting.pop()) not in seen:
            response = client.get(url, follow=True)
            seen[url] = body = response.getvalue().decode()
            assert response.status_code == 200 and not re.search(r"\bnan\b", body, re.I), url
            links = re.findall(r'href="(/(?:boards|matches|tournaments)/[^"#]*)', body)
            opened = {each.partition("?")[0] for each in [*seen, *waiting]}
            by_path = {link.partition("?")[0]: html.unescape(link) for link in links}
            waiting += [link for path, link in by_path.items() if path not in opened]
    assert ">Recorded<" in seen["/boards/logs/"]
    assert summary(0)[20:60] in seen[f"/matches/{match}/"]


def files():
    for agent in ("good", "sloppy"):
        rows = [{"body": row["source"], "response": row["answer"]} for row in answers(agent)]
        yield SimpleUploadedFile(f"{agent}.json", json.dumps(rows).encode())


def scored():
    play_to_end(Tournament.objects.get(purpose="rescoring"))
    return list(standings("logs"))


def test_files_are_uploaded_previewed_and_scored(client, settings, tmp_path):
    settings.HOME = tmp_path
    client.force_login(User.objects.create(username="admin", is_staff=True))
    url = client.post("/manage/answers/", {"logs": list(files()), "board": "logs"}).url
    assert '<option value="body">' in client.get(url).text
    assert "Import 24 answers" in client.get(f"{url}&source_column=body").text
    assert not Answer.objects.exists()
    chosen = {"board": "logs", "source_column": "body", "detector": "lexical"}
    assert "being scored" in client.post(url, chosen, follow=True).text
    assert scored() == ["good", "sloppy"]
    assert "Running out of tasks" not in client.get("/manage/").text

    url = client.post("/manage/answers/", {"logs": list(files()), "board": "logs"}).url
    discarded = client.post(url.partition("?")[0] + "discard/", follow=True)
    assert discarded.redirect_chain == [("/manage/boards/", 302)]
    assert "Nothing was imported" in discarded.text


@pytest.mark.parametrize("admin", [True, False])
def test_an_admins_token_imports_files(admin):
    secret = tokens.issue(User.objects.create(username="user", is_staff=admin), "test")
    form = {"files": list(files()), "columns": '{"source": "body"}', "detector": "lexical"}
    response = Client(headers={"Authorization": f"Bearer {secret}"}).post(
        "/api/v1/manage/boards/logs/answers", form
    )
    assert response.status_code == (201 if admin else 403)
    assert not admin or (response.json()["added"], scored()) == (24, ["good", "sloppy"])
