"""The rules of a new board."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth.models import User
from pydantic import ValidationError

from matches import detectors
from matches.detector_versions import JUDGE_PROTOCOLS
from matches.detectors.llm_judge import LlmJudge
from matches.detectors.rubrics import PRESETS
from matches.models import Board, TaskSet
from roster.errors import Refused, describe
from roster.keys import seal
from roster.models import Endpoint
from roster.protocols.guard import check_url
from roster.specs import EndpointSpec
from tournaments.files.reader import RULES, Rules
from tournaments.web.forms.fields import PlainForm, number


def _key_field(label: str, *, required: bool) -> forms.Field:
    return forms.RegexField(
        r"^[!-~]+$",
        label=label,
        max_length=4000,
        required=required,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="Stored encrypted, and never shown again.",
        error_messages={"invalid": "A key has no spaces or accented letters."},
    )


class BoardForm(PlainForm):
    slug = forms.SlugField(label="Name", max_length=60, help_text="Letters, digits, - and _.")
    task_set = forms.ModelChoiceField(
        TaskSet.objects.exclude(boards__imported=True).order_by("slug"),
        to_field_name="slug",
        empty_label=None,
    )
    kind = forms.ChoiceField(label="What agents are asked for", choices=Board.KINDS)
    tasks_per_match = number("tasks_per_match", "Tasks per match, N")
    hidden = forms.BooleanField(label="Hide the board from visitors", required=False)

    detector = forms.ChoiceField(
        choices=lambda: [(name, name) for name in detectors.names()],
        help_text="default runs a small local model; lexical needs none, and is for trying things "
        "out, not for ranking; reference compares with known answers; "
        "judge asks a model of your choice.",
    )
    keep_judge = forms.BooleanField(required=False, initial=True)
    judge_protocol = forms.ChoiceField(
        label="Judge's protocol",
        choices=[(name, name) for name in JUDGE_PROTOCOLS if name != "local"],
        required=False,
    )
    judge_url = forms.CharField(label="Judge's URL", required=False)
    judge_model = forms.CharField(label="Judge's model", required=False)
    judge_key = _key_field("Judge's key", required=False)
    rubric = forms.CharField(
        required=False,
        widget=forms.Textarea({"rows": 3}),
        help_text=f"Empty, to judge faithfulness; one of {', '.join(PRESETS)}; or a criterion on "
        "each line with its weight, as in “Names the main risk = 0.3”.",
    )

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
        help_text="Visitors can switch. With dollars, an agent of unknown price is not ranked.",
    )

    def __init__(self, data: Any, previous: Board | None, task_set: str = "") -> None:
        super().__init__(data, initial=_rules_of(previous) if previous else {"task_set": task_set})
        self.previous = previous
        if previous and previous.judge:
            self.fields["keep_judge"].label = f"Keep the judge {previous.judge}"
        else:
            del self.fields["keep_judge"]

    def clean_cost(self) -> str:
        return self.cleaned_data["cost"] or "mashq"

    def clean_rubric(self) -> str | dict[str, float]:
        text: str = self.cleaned_data["rubric"]
        if not text or text in PRESETS:
            return text
        return dict(_criterion(line) for line in text.splitlines() if line.strip())

    def rules(self, admin: User) -> dict[str, Any]:
        """Return the arguments of `make_board`, or raise `Refused` if they do not go together."""
        data = self.cleaned_data
        try:
            rules = Rules.model_validate({key: data[key] for key in RULES & data.keys()})
        except ValidationError as error:
            raise Refused(describe(error)) from None
        board = {key: data[key] for key in ("slug", "task_set", "hidden")}
        board["previous"] = self.previous
        if rules.detector == LlmJudge.name:
            board["judge"] = self._judge(admin)
            board["detector_options"] = {"rubric": data["rubric"]} if data["rubric"] else {}
        return board | rules.model_dump()

    def _judge(self, admin: User) -> Endpoint | None:
        """A judge given on the site has an owner, and may not be at a private address."""
        data = self.cleaned_data
        if self.previous and data.get("keep_judge"):
            return self.previous.judge
        try:
            spec = EndpointSpec(**{k: data[f"judge_{k}"] for k in ("protocol", "url", "model")})
            check_url(spec.url, settings.ENDPOINT_HOSTS)
        except ValidationError as error:
            raise Refused(describe(error, "judge")) from None
        except ValueError as error:
            raise Refused(f"judge.url: {error}") from None
        return Endpoint(owner=admin, sealed_key=seal(data["judge_key"]), **spec.model_dump())


class JudgeKeyForm(PlainForm):
    key = _key_field("New key for the judge", required=True)


def _rules_of(board: Board) -> dict[str, Any]:
    rubric = board.version.options.get("rubric", "")
    if isinstance(rubric, dict):
        rubric = "\n".join(f"{criterion} = {weight}" for criterion, weight in rubric.items())
    rules = {key: getattr(board, key) for key in RULES}
    return rules | {"task_set": board.task_set.slug, "rubric": rubric, "hidden": board.hidden}


def _criterion(line: str) -> tuple[str, float]:
    criterion, _, weight = line.rpartition("=")
    try:
        return criterion.strip(), float(weight.replace(",", "."))
    except ValueError:
        raise forms.ValidationError(f"“{line[:60]}” must end with = and a weight.") from None
