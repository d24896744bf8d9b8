"""The form on which an agent is submitted."""

from typing import Any

from django import forms
from django.conf import settings

from roster.keys import seal
from roster.models import Endpoint
from roster.protocols.guard import check_url
from roster.protocols.urls import clean_url


class AgentForm(forms.Form):
    name = forms.CharField(max_length=60, help_text="Shown on the leaderboard.")
    url = forms.CharField(label="URL", max_length=500, help_text="An OpenAI-compatible endpoint.")
    model = forms.CharField(max_length=200)
    key = forms.RegexField(
        r"^[!-~]*$",
        strip=True,
        max_length=4000,
        required=False,
        widget=forms.PasswordInput({"autocomplete": "off"}),
        help_text="Stored encrypted, and never shown again.",
    )
    strategy = forms.ChoiceField(choices={"single": "One answer", "best-of-n": "Best of four"})

    def clean_url(self) -> str:
        try:
            url = clean_url("openai", self.cleaned_data["url"])
            check_url(url, settings.ENDPOINT_HOSTS)
        except ValueError as error:
            raise forms.ValidationError(str(error)) from None
        return url

    def endpoint(self) -> Endpoint:
        data: dict[str, Any] = self.cleaned_data
        return Endpoint(url=data["url"], model=data["model"], sealed_key=seal(data["key"]))
