"""The forms for reviewing a sample, and for disputing a score and ruling on it."""

from django import forms

from matches.files import READERS
from matches.files.labels import WORDS
from matches.models import Ruling
from tournaments.review import samples
from tournaments.review.disputes import LONGEST_TEXT
from tournaments.web import uploads
from tournaments.web.forms.fields import PlainForm
from tournaments.web.forms.tasks import ENCODINGS

TOO_LARGE = f"The file is over the limit of {uploads.MAX_BYTES / 1e6:.0f} MB."


class DrawForm(PlainForm):
    size = forms.IntegerField(
        label="Answers", min_value=1, max_value=samples.LARGEST_DRAW, initial=samples.USUAL_SIZE
    )
    seed = forms.IntegerField(min_value=0, max_value=samples.LARGEST_SEED, initial=0)


class LabelForm(PlainForm):
    label = forms.ChoiceField(choices={word: word for word in WORDS})


class LabelsFileForm(PlainForm):
    file = forms.FileField(
        widget=forms.FileInput(
            {
                "accept": ",".join(READERS),
                "data-most": uploads.MAX_BYTES,
                "data-over": TOO_LARGE,
            }
        )
    )
    reviewer = forms.CharField(
        label="Labelled by",
        max_length=150,
        required=False,
        help_text="For a file that has no reviewer column.",
    )
    encoding = forms.ChoiceField(choices=ENCODINGS, required=False)

    def clean_file(self) -> object:
        if self.cleaned_data["file"].size > uploads.MAX_BYTES:
            raise forms.ValidationError(TOO_LARGE)
        return self.cleaned_data["file"]


class DisputeForm(PlainForm):
    grounds = forms.CharField(
        label="Why is the score wrong?",
        max_length=LONGEST_TEXT,
        widget=forms.Textarea({"rows": 3}),
        help_text="Only the admins read this. Their ruling is public, and may also lower H.",
    )


class RulingForm(PlainForm):
    kind = forms.ChoiceField(choices=Ruling.Kind)
    h = forms.FloatField(label="The right H, from 0 to 1", min_value=0, max_value=1, required=False)
    reason = forms.CharField(
        max_length=LONGEST_TEXT,
        widget=forms.Textarea({"rows": 3}),
        help_text="Anyone who may read this answer may read the reason.",
    )
