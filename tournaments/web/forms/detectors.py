"""Choosing a detector, with its judge if it has one."""

from django import forms
from django.contrib.auth.models import User

from matches import detectors
from matches.detector_versions import JUDGE_PROTOCOLS, DetectorSpec, submitted_judge
from matches.detectors.llm_judge import LlmJudge
from matches.detectors.rubrics import PRESETS
from roster.models import Endpoint
from tournaments.scheduling.rescoring import JUDGE_DOLLARS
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


def _price_field(label: str) -> forms.Field:
    hint = "Empty for a known provider's listed price."
    return forms.FloatField(label=label, min_value=0, required=False, help_text=hint)


class DetectorForm(PlainForm):
    detector = forms.ChoiceField(
        choices=lambda: [(name, name) for name in detectors.names()],
        help_text="default runs on this machine, after a large download; multilingual is for "
        "documents that are not in English; lexical needs no model, and is for trying things out, "
        "not for ranking; reference compares with known answers; judge asks a model that you name.",
    )
    judge_protocol = forms.ChoiceField(
        label="Judge's protocol",
        choices=[(name, name) for name in JUDGE_PROTOCOLS if name != "local"],
        required=False,
    )
    judge_url = forms.CharField(label="Judge's URL", required=False)
    judge_model = forms.CharField(label="Judge's model", required=False)
    judge_key = _key_field("Judge's key", required=False)
    judge_concurrency = forms.IntegerField(
        label="Most calls in flight", min_value=1, max_value=1024, initial=8, required=False
    )
    judge_input_price = _price_field("Dollars per million tokens in")
    judge_output_price = _price_field("Dollars per million tokens out")
    rubric = forms.CharField(
        required=False,
        widget=forms.Textarea({"rows": 3}),
        help_text=f"Empty, to judge faithfulness; one of {', '.join(PRESETS)}; or a criterion on "
        "each line with its weight, as in “Names the main risk = 0.3”.",
    )

    def judge_fields(self) -> list[forms.BoundField]:
        if self.errors and self.data.get("judge_key"):
            self["judge_key"].help_text = "Type it again: a key is never sent back to the browser."
        return [field for field in self if field.name.startswith("judge_")]

    def clean_rubric(self) -> str | dict[str, float]:
        text: str = self.cleaned_data["rubric"]
        if not text or text in PRESETS:
            return text
        return dict(_criterion(line) for line in text.splitlines() if line.strip())

    def spec(self, admin: User, kept: Endpoint | None = None) -> DetectorSpec:
        """`kept` is a stored judge, which takes the place of the one in the form."""
        name, rubric = self.cleaned_data["detector"], self.cleaned_data["rubric"]
        if name != LlmJudge.name:
            return DetectorSpec(name)
        given = {
            f.name.removeprefix("judge_"): self.cleaned_data[f.name] for f in self.judge_fields()
        }
        return DetectorSpec(
            name, kept or submitted_judge(admin, **given), {"rubric": rubric} if rubric else {}
        )


class RescoreForm(DetectorForm):
    budget = number("budget", "Budget, in dollars", "Empty for no limit.", initial=JUDGE_DOLLARS)
    leaders = forms.IntegerField(
        label="Only so many leaders", min_value=2, required=False, help_text="Empty for all agents."
    )
    adopt = forms.BooleanField(label="Then rank the board by these scores", required=False)


class JudgeKeyForm(PlainForm):
    key = _key_field("New key for the judge", required=True)


def _criterion(line: str) -> tuple[str, float]:
    criterion, _, weight = line.rpartition("=")
    try:
        return criterion.strip(), float(weight.replace(",", "."))
    except ValueError:
        raise forms.ValidationError(f"“{line[:60]}” must end with = and a weight.") from None
