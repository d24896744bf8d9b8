"""Who can reach each URL of the site. A new URL fails here until it is listed."""

import copy
import uuid
from datetime import timedelta

import pytest
from django.db import transaction
from django.test import Client
from django.urls import reverse

from matches.models import Answer, Board, Task
from roster.models import Agent
from tests.support.boards import make_board, make_tournament
from tests.support.pages import trio
from tests.support.playing import write_tournament
from tests.support.submitting import ELSEWHERE, KEY, enter, signed_in
from tests.support.urls import every_url
from tournaments.agents import connection_checks
from tournaments.experiments.file import ExperimentFile
from tournaments.experiments.setting_up import set_up
from tournaments.models import Recurrence, Token
from tournaments.review import samples

pytestmark = pytest.mark.django_db

VERBS = ("get", "post", "patch")
# What an anonymous visitor, another user, the agent's owner and an admin get.
EVERYONE = ("in", "in", "in", "in")
USERS = ("sign in", "in", "in", "in")
OWNER = ("sign in", 404, "in", 404)
OWNER_AND_ADMINS = ("sign in", 404, "in", "in")
ADMINS = ("sign in", 403, 403, "in")
REVIEWERS = ("sign in", "in", 404, "in")  # the other user is named as one
HIDDEN = (404, 404, 404, "in")
NOBODY = (404, 404, 404, 404)
TOKEN = (401, 401, 401, 401)  # being signed in does not help

BOARD_PAGES = """board sensitivity head-to-head compare breakdown choose board-progress agent
    as-of detectors badge table team api-1:board api-1:board_standings api-1:cost_quality
    review corrections api-1:board_agreement api-1:board_rulings
    api-1:sensitivity_curves variants api-1:board_variants api-1:compare
    api-1:agents api-1:agent api-1:matches api-1:results"""
OPEN_DATA = """tournaments-table crosstable scores api-1:openapi-view api-1:boards api-1:tournaments
    api-1:tournament api-1:match api-1:answers answer"""
EXPERIMENT_PAGES = "experiment experiment-table"
TABLE = {
    EVERYONE: f"""home boards tournaments tournament tournament-progress match methods experiments
        protocol-schema api-1:openapi-json account_login account_signup account_logout
        account_inactive embed {BOARD_PAGES} {OPEN_DATA}""",
    USERS: "my-agents tokens submit-agent account_change_password account_set_password",
    OWNER: """change-agent agent-limits replace-key practise retry-agent request-approval check
        revoke-token dispute""",
    REVIEWERS: "label label-next",
    OWNER_AND_ADMINS: "my-agent agent-about retire-agent",
    ADMINS: """approve-agent reject-agent verify-agent manage dashboard log admins remove-admin
        task-sets task-set describe-tasks withdraw-task restore-task upload-tasks preview-tasks
        upload-answers preview-answers discard-answers
        discard-upload new-board manage-boards manage-board close-board next-season judge-key
        manage-review draw-sample discard-draw add-reviewer remove-reviewer import-labels labels
        publish-site publish-report
        sample rule manage-agents give-up tournament-deadline rename-tasks delete-tasks
        hide-board show-board manage-detectors act-on-detector catch-up catch-up-budget
        schedule schedule-on recurrences stop-recurrence pause-tournament resume-tournament
        cancel-tournament void-tournament tournament-budget tournament-log retry-job""",
    HIDDEN: EXPERIMENT_PAGES,  # of a private one
    TOKEN: """api-1:my_agents api-1:enter_agent api-1:my_agent api-1:submit_agent api-1:entrants
        api-1:backlogs api-1:schedule_catch_up api-1:set_catch_up_budget
        api-1:blind_sample api-1:give_label api-1:draw_sample api-1:change_reviewers
        api-1:import_labels api-1:export_labels api-1:dispute_score api-1:waiting_disputes
        api-1:rule_on_score api-1:schedule_tournament api-1:set_access api-1:add_answers
        api-1:start_rescoring api-1:rescorings
        api-1:describe_agent api-1:published""",
    NOBODY: "first-admin api-1:api-root",
}
QUERIES = {"api-1:compare": "?agent=lean&against=thorough"}
RULES = {name: rule for rule, names in TABLE.items() for name in names.split()}


@pytest.fixture
def visitors():
    return Client(), signed_in("other"), signed_in("owner"), signed_in("admin", is_staff=True)


@pytest.fixture
def arguments(visitors, tmp_path):
    """A value for each argument that a URL takes, on a site where all those things exist."""
    owner, board = visitors[2], make_board(detector="lexical")
    tournament = make_tournament(board)
    round_ = trio(board, tournament=tournament).rounds.get()
    Agent.objects.update(strategy="single")
    for each in Agent.objects.all():
        each.endpoints.create(url=ELSEWHERE, model="m")
    agent = enter(owner)
    rated = round_.runs.order_by("id")
    rated.filter(agent__name="weak").update(agent=agent)
    Agent.objects.filter(id=agent.id).update(strategy="compete")  # so that it has a team page
    entrants = [{"name": name, "url": ELSEWHERE} for name in "ab"]
    keys = {"board": None, "rounds": None, "experiment": "news", "trials": 1}
    experiment, _ = set_up(
        ExperimentFile.read(write_tournament(tmp_path, entrants, **keys)), tmp_path
    )
    experiment.private = True
    experiment.save()
    recurrence = Recurrence.objects.create(
        board=board, cron="0 0 * * *", zone="UTC", rounds=1, time_allowed=timedelta(hours=1)
    )
    drawn = samples.draw(board, 1, 0, None)
    samples.add_reviewer(board, visitors[1].user, None)
    return {
        "answer_id": Answer.objects.filter(run__agent=agent).first().id,
        "draw_id": drawn.id,
        "key": drawn.answers.get().key,
        "slug": "news",
        "name": "agents",
        "given": "a-guess",
        "token": uuid.uuid4(),
        "agent_id": agent.id,
        "check_id": connection_checks.request(owner.user, agent.team[0], {}).id,
        "job_id": tournament.jobs.first().id,
        "recurrence_id": recurrence.id,
        "run_ids": "-".join(str(each.id) for each in rated[:2]),
        "format": "csv",
        "kind": "zip",
        "table": "standings",
        "token_id": Token.objects.create(owner=owner.user, name="ci").id,
        "task_id": Task.objects.filter(task_set=board.task_set).first().id,
        "tournament_id": tournament.id,
        "version_id": board.ranked_by_id,
        "user_id": visitors[1].user.id,
    }


def outcome(client, method, path, endpoint):
    """Of one request, which leaves no trace."""
    cookies = copy.deepcopy(client.cookies)
    data = {"endpoint": endpoint.id} if method == "post" else {}
    with transaction.atomic():
        response = getattr(client, method)(path, data)
        body = response.getvalue().decode(errors="replace")
        transaction.set_rollback(True)
    client.cookies = cookies
    assert KEY not in body
    assert endpoint.sealed_key not in body
    if response.get("Location", "").startswith("/accounts/login/?next="):
        return "sign in"
    return "in" if response.status_code < 400 else response.status_code


def faults(visitors, arguments, rules):
    found, endpoint = [], Agent.objects.get(id=arguments["agent_id"]).team[0]
    for name, wanted in every_url():
        if name in rules:
            path = reverse(name, kwargs={each: arguments[each] for each in wanted})
            path += QUERIES.get(name, "")
            for client, expected in zip(visitors, rules[name], strict=True):
                got = {outcome(client, verb, path, endpoint) for verb in VERBS} - {405}
                if got != {expected}:
                    found.append((path, getattr(client, "user", "anonymous"), got))
    return found


def test_every_url_is_listed():
    assert {name for name, _ in every_url()} == RULES.keys()


def test_each_url_lets_in_those_that_it_should_and_nobody_else(visitors, arguments):
    assert faults(visitors, arguments, RULES) == []


def test_a_hidden_board_exists_only_for_admins(visitors, arguments):
    Board.objects.update(hidden=True)
    pages = f"""{BOARD_PAGES} tournament tournament-progress crosstable match scores
        api-1:tournament api-1:match api-1:answers answer"""
    assert faults(visitors, arguments, dict.fromkeys(pages.split(), HIDDEN)) == []


def test_a_practice_run_has_no_public_page(visitors, arguments):
    practice = Agent.objects.get(id=arguments["agent_id"]).jobs.get().tournament
    rules = dict.fromkeys(["tournament", "tournament-progress"], NOBODY)
    assert faults(visitors, arguments | {"tournament_id": practice.id}, rules) == []
