"""Taking agents through the submitter's pages."""

import html

from django.contrib.auth.models import User
from django.test import Client

from roster.models import Agent
from tournaments.models import Check, Job
from tournaments.worker.loop import work

KEY = "sk-secret-0123456789"
# Only saved, in tests that start no worker.
ELSEWHERE = "https://api.example.com/v1"


def signed_in(name, **flags):
    client = Client()
    client.user = User.objects.get_or_create(username=name, defaults=flags)[0]
    client.force_login(client.user)
    return client


def fields(url=ELSEWHERE, name="mine", strategy="single", more=(), **endpoint):
    endpoint = {"url": url, "model": "m", "key": KEY} | endpoint
    own = {f"e0-{field}": value for field, value in endpoint.items()}
    return {"name": name, "strategy": strategy, **own, **dict(more)}


def enter(client, *args, path="/agents/new/", **kwargs):
    response = client.post(path, fields(*args, **kwargs))
    assert response.status_code == 302, response.context["form"].errors
    return Agent.objects.latest("id")


def refusal(client, *args, path="/agents/new/", **kwargs):
    before = list(Agent.objects.values())
    response = client.post(path, fields(*args, **kwargs))
    assert response.status_code == 200
    assert list(Agent.objects.values()) == before
    assert KEY not in response.text
    return html.unescape(response.text)


def press(client, agent, action, **data):
    """The page that the button leads to."""
    response = client.post(f"/agents/{agent.id}/{action}/", data, follow=True)
    agent.refresh_from_db()
    return html.unescape(response.text)


def page(client, path):
    response = client.get(path)
    assert response.status_code == 200
    return html.unescape(response.text)


def settle():
    """Work until nothing can move without a person."""
    busy = ("waiting", "running")
    work(until=lambda: not any(m.objects.filter(state__in=busy).exists() for m in (Job, Check)))


def approved(owner, admin, *args, **kwargs):
    agent = enter(owner, *args, **kwargs)
    settle()
    press(owner, agent, "submit")
    press(admin, agent, "approve")
    assert agent.state == "approved"
    return agent
