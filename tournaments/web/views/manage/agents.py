"""Every agent of the site, for admins."""

from django.db.models import Q
from django.http import HttpRequest, HttpResponse

from matches.models import Board, Purpose
from roster.models import Agent
from tournaments.web.forms.agents import AgentSearchForm
from tournaments.web.views.access import admins_only
from tournaments.web.views.manage.common import page_of, show

# Submitted agents, and those of tournament files. The rest belong to imports and experiments.
ENTRANTS = Agent.objects.filter(
    Q(scope="")
    | Q(scope__in=Board.objects.filter(purpose=Purpose.RATED, imported=False).values("slug"))
).select_related("owner")
UNVERIFIED = Q(state=Agent.State.APPROVED, metered=False, verified=False)
LISTS = {
    "all": Q(),
    "pending": Q(state=Agent.State.PENDING),
    "unverified": UNVERIFIED,
    "retired": Q(state=Agent.State.RETIRED),
}


@admins_only
def index(request: HttpRequest) -> HttpResponse:
    listed = asked if (asked := request.GET.get("show", "")) in LISTS else "all"
    agents, search = ENTRANTS.filter(LISTS[listed]), AgentSearchForm(request.GET)
    if search.is_valid() and (words := search.cleaned_data["q"]):
        agents = agents.filter(
            Q(name__icontains=words) | Q(model__icontains=words) | Q(owner__username__iexact=words)
        )
    page = page_of(request, agents.order_by("name", "-version", "id"))
    return show(request, "agents", page=page, lists=list(LISTS), listed=listed, search=search)
