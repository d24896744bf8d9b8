"""The rules of a new board."""

from typing import Any

from django import forms
from django.contrib.auth.models import User
from pydantic import ValidationError

from matches.models import Board, Task, TaskSet
from roster.errors import Refused, describe
from tournaments.files.reader import RULES, BoardRules
from tournaments.web.forms.detectors import DetectorForm
from tournaments.web.forms.fields import number


class BoardForm(DetectorForm):
    slug = forms.SlugField(label="Name", max_length=60, help_text="Letters, digits, - and _.")
    task_set = forms.ModelChoiceField(
        TaskSet.objects.exclude(boards__imported=True).order_by("slug"),
        to_field_name="slug",
        empty_label=None,
    )
    kind = forms.ChoiceField(label="What agents are asked for", choices=Board.KINDS)
    tasks_per_match = number("tasks_per_match", "Tasks per match, N")
    hidden = forms.BooleanField(label="Hide the board from visitors", required=False)

    keep_judge = forms.BooleanField(required=False, initial=True)

    players_per_match = number("players_per_match", "Players per match")
    review_budget = number(
        "review_budget", "Review budget", "Scores that an agent may see for a task, after one."
    )
    vision = forms.ChoiceField(
        choices=Board.VISIONS,
        help_text="What rivals see. With vision on, every match needs its own runs and calls.",
    )
    call_seconds = number("call_seconds", "Seconds allowed for a call")
    alpha = number("alpha", "Factuality, α")
    beta = number("beta", "Price of compute, β")
    cost = forms.ChoiceField(
        label="Cost, P",
        choices=Board.COSTS,
        required=False,
        help_text="Compute is calls, tokens, reviews and seconds. With dollars, an agent of "
        "unknown price is not ranked. Visitors can switch.",
    )

    def __init__(self, data: Any, previous: Board | None, task_set: str = "") -> None:
        super().__init__(data, initial=_rules_of(previous) if previous else _rules_for(task_set))
        self.previous = previous
        if previous and previous.judge:
            self.fields["keep_judge"].label = f"Keep the judge {previous.judge}"
        else:
            del self.fields["keep_judge"]

    def clean_cost(self) -> str:
        return self.cleaned_data["cost"] or "mashq"

    def rules(self, admin: User) -> dict[str, Any]:
        """Return the arguments of `make_board`, or raise `Refused` if they do not go together."""
        data = self.cleaned_data
        try:
            rules = BoardRules.model_validate({key: data[key] for key in RULES & data.keys()})
        except ValidationError as error:
            raise Refused(describe(error)) from None
        board = {key: data[key] for key in ("slug", "task_set", "hidden")}
        board["previous"] = self.previous
        kept = self.previous.judge if self.previous and data.get("keep_judge") else None
        spec = self.spec(admin, kept)
        board |= {"judge": spec.judge, "detector_options": spec.options}
        return board | rules.model_dump()


def _rules_for(slug: str) -> dict[str, Any]:
    """A set that is mostly questions is offered a board of questions."""
    tasks = Task.objects.filter(task_set__slug=slug) if slug.isprintable() else Task.objects.none()
    asks = 2 * tasks.exclude(question="").count() > tasks.count()
    return {"task_set": slug} | ({"kind": "qa"} if asks else {})


def _rules_of(board: Board) -> dict[str, Any]:
    rubric = board.version.options.get("rubric", "")
    if isinstance(rubric, dict):
        rubric = "\n".join(f"{criterion} = {weight}" for criterion, weight in rubric.items())
    rules = {key: getattr(board, key) for key in RULES}
    return rules | {"task_set": board.task_set.slug, "rubric": rubric, "hidden": board.hidden}
