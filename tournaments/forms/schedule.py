"""The forms on which an admin makes a board and schedules a tournament."""

from django import forms

from matches import detectors
from matches.models import Board
from roster.models import Agent


class BoardForm(forms.ModelForm):  # type: ignore[type-arg]
    detector = forms.ChoiceField(choices=lambda: [(name, name) for name in detectors.names()])
    tasks_per_match = forms.IntegerField(min_value=1, max_value=10_000, initial=20)

    class Meta:
        model = Board
        fields = ["slug", "task_set", "kind", "detector", "tasks_per_match"]


class ScheduleForm(forms.Form):
    board = forms.ModelChoiceField(Board.objects.filter(imported=False, closed=False))
    agents = forms.ModelMultipleChoiceField(
        Agent.objects.filter(state=Agent.State.APPROVED).exclude(strategy=""),
        widget=forms.CheckboxSelectMultiple,
    )
    rounds = forms.IntegerField(min_value=1, max_value=10_000, initial=3)
