"""What people change on the seeded site, through its forms and its API, in an order that works.

No worker runs, so no endpoint is called and nothing is scored.
"""

import json
from uuid import uuid4

from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.urls import reverse

from benchmarks.site_commands import answer_rows, task_rows
from matches.models import Answer, Board
from roster.models import Agent
from tournaments.review import samples
from tournaments.web import tokens

NOWHERE = "http://127.0.0.1:9/v1"


class Account:
    """One account, with a session and a token. `timed` runs a labelled piece of work."""

    def __init__(self, user, timed):
        self.user, self.timed = user, timed
        self.browser = Client(headers={"host": "localhost"})
        self.browser.force_login(user)
        bearer = f"Bearer {tokens.issue(user, 'timed')}"
        self.program = Client(headers={"host": "localhost", "authorization": bearer})

    def press(self, name, /, *args, note="", shows=b"", **data):
        """Send a form, which must lead on to another page unless it `shows` something."""
        return self.send(f"{name}{note}", reverse(name, args=args), data, shows)

    def send(self, label, url, data, shows=b""):
        response = self.timed(f"POST {label}", lambda: self.browser.post(url, data))
        done = shows in response.content if shows else response.status_code == 302
        assert done, (label, response.status_code, response.text[-3000:])
        return response

    def call(self, verb, path, *args, note="", **body):
        url, send = f"/api/v1/{path.format(*args)}", getattr(self.program, verb.lower())
        kind = {} if "files" in body else {"content_type": "application/json"}
        response = self.timed(f"{verb} API {path}{note}", lambda: send(url, body, **kind))
        assert response.status_code < 300, (url, response.text)
        return response.json()


def run(timed, counts):
    board, admin = Board.objects.get(slug="main"), Account(User.objects.get(is_staff=True), timed)
    _review(board, admin)
    _enter(admin, Account(User.objects.create(username="newcomer"), timed))
    _schedule(board, admin)
    for count in counts:
        _upload(admin, count)
    _administer(board, admin)


def _review(board, admin):
    admin.press("draw-sample", "main", size=100, seed=0)
    admin.call("POST", "manage/boards/{}/sample", "main", size=100, seed=1)
    admin.press("add-reviewer", "main", username="owner-5")
    first, second, *others = samples.sample_of(board).values_list("key", flat=True)
    admin.press("label", "main", first, label="faithful")
    admin.call("POST", "review/{}/sample/{}", "main", second, label="unfaithful")
    labels = [{"id": key, "label": n % 2} for n, key in enumerate(others[:150])]
    admin.call("POST", "manage/boards/{}/labels", "main", labels=labels, reviewer="sheet")
    own = Answer.objects.filter(run=board.runs().filter(agent__owner=admin.user).earliest("id"))
    first, second = own.values_list("id", flat=True)[:2]
    admin.press("dispute", first, grounds="It is in the passage.")
    admin.call("POST", "answers/{}/dispute", second, grounds="It is in the passage.")
    admin.press("rule", first, kind="corrected", h=1, reason="It is.")
    admin.call("POST", "answers/{}/rulings", second, h=1, reason="It is.")


def _enter(admin, owner):
    endpoint = {"url": NOWHERE, "model": "m", "key": "sk-0123456789"}
    fields = {f"e0-{name}": value for name, value in endpoint.items()}
    owner.press("submit-agent", name="by form", strategy="single", **fields)
    made = owner.call("POST", "my/agents", name="by API", endpoints=[endpoint])["id"]
    owner.call("PATCH", "my/agents/{}", made, description="New.")
    Agent.objects.filter(owner=owner.user).update(state="pending")  # in place of practice
    for agent in Agent.objects.filter(owner=owner.user):
        admin.press("approve-agent", agent.id)
    admin.press("verify-agent", made)
    admin.press("retire-agent", Agent.objects.filter(played=True).latest("id").id)


def _schedule(board, admin):
    field = list(Agent.objects.filter(state="approved").values_list("id", flat=True))
    plan = {"when": "now", "agents": field, "rounds": 2, "deadline_hours": 24}
    admin.press("schedule-on", "main", note=", the estimate", shows=b'name="key"', **plan)
    admin.press("schedule-on", "main", key=uuid4(), **plan)
    made = board.tournaments.latest("id").id
    for action in ("pause", "resume", "cancel"):
        admin.press(f"{action}-tournament", made)
    admin.call("POST", "manage/boards/{}/tournaments", "main", rounds=2)
    admin.press("cancel-tournament", board.tournaments.latest("id").id)
    admin.press("void-tournament", board.tournaments.get(name="Week 8").id)
    Agent.objects.filter(owner__username="newcomer").update(owner=None)  # so that they may
    admin.call("POST", "manage/boards/{}/catch-up", "main")


def _upload(admin, count):
    def file(rows):
        return SimpleUploadedFile("rows.jsonl", "\n".join(map(json.dumps, rows)).encode())

    note, slug = f", {count:,} rows", f"uploaded-{count}"
    url = admin.press("upload-tasks", note=note, file=file(task_rows(count)), name=slug).url
    admin.timed(f"preview-tasks{note}", lambda: admin.browser.get(url))
    admin.send(f"preview-tasks{note}", url, {"name": slug})
    url = admin.press("upload-answers", note=note, logs=file(answer_rows(count)), board=slug).url
    admin.timed(f"preview-answers{note}", lambda: admin.browser.get(url))
    admin.send(f"preview-answers{note}", url, {"board": f"{slug}-form", "detector": "lexical"})
    sent = {"files": file(answer_rows(count)), "detector": "lexical"}
    admin.call("POST", "manage/boards/{}/answers", f"{slug}-api", note=note, **sent)


def _administer(board, admin):
    task = board.rounds.earliest("id").task_ids[0]
    for name in ("withdraw-task", "restore-task"):
        admin.press(name, "main", task)
    for name in ("hide-board", "show-board"):
        admin.press(name, "main")
    admin.call("PATCH", "manage/boards/{}", "main", public_tasks=True)
    judge = {"url": NOWHERE, "model": "m"}
    form = {"detector": "judge", "judge_protocol": "openai", "judge_url": NOWHERE}
    form |= {"judge_model": "m", "estimate": "", "budget": 1}
    admin.press("manage-detectors", "main", note=", the estimate", shows=b"judge needs", **form)
    admin.call("POST", "manage/boards/{}/rescorings", "main", detector="judge", judge=judge)
