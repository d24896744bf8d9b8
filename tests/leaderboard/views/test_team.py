"""The team's page, on a board that was really played."""

import pytest
from django.contrib.auth.models import User

from matches.models import Answer, Round, Task, TaskSet
from matches.tasks.sets import set_withdrawn
from roster.models import Agent
from tests.support.pages import figures, text
from tests.support.team_files import play_teams, url_of

pytestmark = pytest.mark.django_db(transaction=True)


def test_its_figures_agree_with_the_standings(tmp_path, client):
    row = play_teams(tmp_path, train=True)["team"]
    assert url_of("team") in client.get(url_of("team", "agent")).text
    response = client.get(url_of("team"))
    summary = response.context["summary"]
    for field, name in [("h", "mean_h"), ("usd", "usd"), ("calls", "calls"), ("tokens", "tokens")]:
        assert getattr(summary.whole, field) == pytest.approx(row[name])
        for slices in (summary.modes, summary.domains):
            assert sum(s.share * getattr(s, field) for s in slices) == pytest.approx(row[name])
    assert sum(member.usd for member in summary.members) == pytest.approx(row["usd"])
    assert summary.whole.h_per_dollar == pytest.approx(row["mean_h"] / row["usd"])
    assert summary.median_seconds <= summary.p95_seconds
    assert {point.agent for point, *_ in response.context["points"]} == {"team", "routed"}
    assert "team-pareto" in figures(response)
    assert "cross-validated on 6 training tasks" in text(response)
    assert client.get(url_of("large")).status_code == 404


def test_flagged_answers_are_for_its_owner_and_keep_private_text_private(tmp_path, client):
    play_teams(tmp_path, mode="collaborative")
    answers = Answer.objects.scored().filter(run__agent__name="team").select_related("task")
    split = [answer.task for answer in answers if int(answer.task.key[1:]) % 2 == 0]
    public = client.get(url_of("team"))
    assert public.context["summary"].flag_rate == len(split) / 8
    assert "Flagged answers" not in public.text and "Quay" not in public.text

    owner = User.objects.create(username="owner")
    Agent.objects.filter(name="team").update(owner=owner)
    client.force_login(owner)
    own = client.get(url_of("team"))
    assert {flag["answer"].task for flag in own.context["flags"]} == set(split)
    assert "&lt;b&gt;Dredge" in own.text and "Quay" in own.text

    set_withdrawn(Task.objects.get(id=split[0].id), True)
    assert len(client.get(url_of("team")).context["flags"]) == len(split) - 1
    for over, shared in [(False, True), (True, False)]:
        Round.objects.update(over=over)
        TaskSet.objects.update(public=shared)
        hidden = client.get(url_of("team")).text
        assert "furthest apart" in hidden and "Quay" not in hidden and "Dredge" not in hidden
