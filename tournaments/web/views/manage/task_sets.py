"""Task sets, and the tasks of one."""

from typing import Any

from django.contrib import messages
from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Left, Length
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from matches.models import Purpose, Task, TaskSet
from matches.tasks import sets, starter
from tournaments.scheduling import supply
from tournaments.site import administration
from tournaments.web.forms.tasks import DetailsForm, NameForm, TaskSearchForm, access_of
from tournaments.web.views.access import admins_only, user_of
from tournaments.web.views.manage.common import page_of, reported, show, valid

LISTS = {"all": "All", "refused": "Refused most", "practice": "Practice", "withdrawn": "Withdrawn"}
CHARACTERS_SHOWN = 5000


@admins_only
def index(request: HttpRequest) -> HttpResponse:
    starter.install()
    short = Exists(supply.running_out().filter(task_set=OuterRef("id")))
    page = page_of(request, TaskSet.objects.annotate(running_out=short).order_by("slug"))
    tasks = Task.objects.filter(task_set__in=list(page))
    sizes = dict(tasks.values_list("task_set").annotate(Count("id")))
    return show(request, "task_sets", page=page, rows=[(s, sizes.get(s.id, 0)) for s in page])


@admins_only
def task_set(request: HttpRequest, slug: str) -> HttpResponse:
    found = get_object_or_404(TaskSet, slug=slug)
    listed = asked if (asked := request.GET.get("show", "")) in LISTS else "all"
    search = TaskSearchForm(request.GET)
    words = search.cleaned_data["q"] if search.is_valid() else ""
    page = page_of(request, _task_ids(found, listed, words))
    boards = supply.with_supply(
        found.boards.filter(purpose=Purpose.RATED).select_related("ranked_by__judge")
    )
    return show(
        request,
        "task_set",
        task_set=found,
        size=found.tasks.count(),
        form=DetailsForm(initial={"access": access_of(found), "credit": found.credit}),
        name_form=slug != starter.SLUG and NameForm(initial={"name": slug}),
        boards=page_of(request, boards.order_by("closed", "-id"), "boards"),
        lists=LISTS,
        listed=listed,
        search=search,
        page=page,
        tasks=_with_refusals(list(page)),
    )


def _task_ids(task_set: TaskSet, listed: str, words: str) -> QuerySet[Any, int]:
    if listed == "refused":
        return sets.most_refused(task_set)
    tasks = task_set.tasks.all() if listed == "all" else task_set.tasks.filter(**{listed: True})
    if words:
        tasks = tasks.filter(Q(key=words) | Q(text__icontains=words) | Q(question__icontains=words))
    return tasks.order_by("id").values_list("id", flat=True)


def _with_refusals(ids: list[int]) -> list[tuple[Task, sets.Refusals]]:
    opening = {"opening": Left("text", CHARACTERS_SHOWN), "length": Length("text")}
    tasks = Task.objects.defer("text").annotate(**opening).in_bulk(ids)
    refusals = sets.refusals(ids)
    return [(tasks[task_id], refusals[task_id]) for task_id in ids]


@admins_only
@require_POST
def describe(request: HttpRequest, slug: str) -> HttpResponse:
    found = get_object_or_404(TaskSet, slug=slug)
    with reported(request, "Saved."):
        valid(form := DetailsForm(request.POST))
        administration.describe_tasks(found, user_of(request), **form.details)
    return redirect("task-set", slug)


@admins_only
@require_POST
def rename(request: HttpRequest, slug: str) -> HttpResponse:
    found = get_object_or_404(TaskSet, slug=slug)
    with reported(request, "Renamed."):
        administration.rename_tasks(found, user_of(request), valid(NameForm(request.POST))["name"])
    return redirect("task-set", found.slug)


@admins_only
def delete(request: HttpRequest, slug: str) -> HttpResponse:
    found, back = get_object_or_404(TaskSet, slug=slug), reverse("task-set", args=[slug])
    with reported(request):
        if request.method != "POST":
            administration.require_deletable(found)
            return show(request, "confirm_delete", task_set=found, back=back)
        administration.delete_tasks(found, user_of(request))
        messages.success(request, f"The task set {found} is deleted.")
        return redirect("task-sets")
    return redirect(back)


@admins_only
@require_POST
def withdraw(request: HttpRequest, slug: str, task_id: int, withdrawn: bool) -> HttpResponse:
    task = get_object_or_404(Task, task_set__slug=slug, id=task_id)
    done = (
        "is left out of every run" if withdrawn else "counts again, except where a run skipped it"
    )
    with reported(request, f"The task {task} {done}."):
        administration.set_withdrawn(task, user_of(request), withdrawn)
    return redirect(reverse("task-set", args=[slug], query=request.GET))
