"""A board with a sample and an owned agent, for the tests of review by people."""

from django.contrib.auth.models import User
from django.test import Client

from matches.models import Answer
from roster.models import Agent
from tests.support.boards import add_round, make_board, make_tournament, measures
from tournaments.web import tokens


def two_agents(tasks=20):
    """The detector passes every answer of "careful", which "owner" owns, and fails the rest."""
    board = make_board(detector="lexical")
    runs = {"careful": measures(0.875, tasks), "careless": measures(0.25, tasks)}
    add_round(board, runs, tournament=make_tournament(board))
    Agent.objects.filter(name="careful").update(owner=user("owner"))
    for answer in Answer.objects.all():  # so that no text names its agent
        answer.text = f"The passage is number {answer.id}."
        answer.save()
    return board


def user(name):
    return User.objects.get_or_create(username=name, is_staff=name == "admin")[0]


def browser_of(name):
    client = Client()
    client.force_login(user(name))
    return client


def call(name, verb, path, **body):
    """Send an API request with that user's token."""
    headers = {"Authorization": f"Bearer {tokens.issue(user(name), 'ci')}"}
    send = getattr(Client(headers=headers), verb)
    return send(
        f"/api/v1{path}", body, **{} if verb == "get" else {"content_type": "application/json"}
    )


def answers_of(name):
    return list(Answer.objects.filter(run__agent__name=name).order_by("id"))
