import json

import pytest
from django.contrib.auth.models import User

from matches.models import Board, Run
from tests.support.experiments import FOUR, ONE, better_when_sampled, write_experiment
from tests.support.mock_endpoint import MockEndpoint
from tests.support.playing import run
from tournaments.experiments.file import ExperimentFile
from tournaments.experiments.setting_up import set_up
from tournaments.models import Tournament

pytestmark = pytest.mark.django_db(transaction=True)
PAGE = "/experiments/study/"


def test_a_visitor_sees_aggregates_and_nothing_behind_them(client, tmp_path):
    agents = [ONE, FOUR | {"name": "<i>four</i>"}]
    with MockEndpoint(better_when_sampled) as mock:
        run("experiment", write_experiment(tmp_path, mock.url, agents, vary={"beta": [0, 1]}))
    assert 'href="/experiments/"' in client.get("/").text
    assert f'href="{PAGE}"' in client.get("/experiments/").text
    page = client.get(PAGE, {"setting": 2}).text
    assert '<h2 id="setting">Summaries · β = 1 ' in page
    assert "&lt;i&gt;four&lt;/i&gt; leads below β = " in page
    assert not any(secret in page for secret in ("<i>four", "Quay", mock.url))
    assert client.get(PAGE, {"setting": "x"}).status_code == 200
    assert len(client.get(f"{PAGE}agents.csv").getvalue().splitlines()) == 5
    assert len(json.loads(client.get(f"{PAGE}agents.json").getvalue())) == 4
    assert client.get(f"{PAGE}answers.csv").status_code == 404

    one, four = Run.objects.filter(round__name="1")
    hidden = [f"/matches/{one.id}-{four.id}/", Tournament.objects.first().get_absolute_url()]
    assert [client.get(url).status_code for url in hidden] == [404, 404]
    assert Board.objects.first().slug not in client.get("/boards/").text


def test_a_private_one_is_for_admins_and_shows_before_anything_is_played(client, tmp_path):
    set_up(
        ExperimentFile.read(write_experiment(tmp_path, private=True, second_detector="default")),
        tmp_path,
    )
    assert PAGE not in client.get("/experiments/").text
    assert [client.get(url).status_code for url in (PAGE, f"{PAGE}pairs.csv")] == [404, 404]
    client.force_login(User.objects.create(username="admin", is_staff=True))
    assert "Unfinished: 0 of 2 matches are in." in client.get(PAGE).text
    assert len(client.get(f"{PAGE}pairs.csv").getvalue().splitlines()) == 1
