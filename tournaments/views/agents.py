"""The submitter's pages."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from roster import strategies, submissions
from roster.errors import Refused
from roster.models import Agent
from tournaments.forms.agents import AgentForm
from tournaments.views.access import signed_in, user_of


@signed_in
def mine(request: HttpRequest) -> HttpResponse:
    agents = Agent.objects.filter(owner=user_of(request)).order_by("-id")
    return render(request, "tournaments/my_agents.html", {"agents": agents})


@signed_in
def submit(request: HttpRequest) -> HttpResponse:
    form = AgentForm(request.POST or None)
    if form.is_valid():
        name, strategy = form.cleaned_data["name"], form.cleaned_data["strategy"]
        options = strategies.build(strategy, {}).model_dump()
        try:
            submissions.submit(user_of(request), name, strategy, options, [form.endpoint()])
            return redirect("my-agents")
        except Refused as error:
            form.add_error(None, str(error))
    context = {"form": form, "title": "Submit an agent", "verb": "Submit"}
    return render(request, "tournaments/form.html", context)
