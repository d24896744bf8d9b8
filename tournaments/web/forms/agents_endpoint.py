"""The fields that describe one endpoint."""

from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.forms.models import model_to_dict

from roster import keys, submissions
from roster.models import Endpoint
from roster.protocols.providers import PROVIDERS
from roster.protocols.urls import KeyInUrl, origin
from roster.submissions import Invalid

USUAL_CONCURRENCY = 8
_PROVIDERS = {provider.slug: provider for provider in PROVIDERS}


def _price(label: str) -> forms.FloatField:
    return forms.FloatField(label=label, min_value=0, max_value=1e6, required=False)


class TermsForm(forms.Form):
    """What may change within a version."""

    input_price = _price("Input, $ per million tokens")
    output_price = _price("Output, $ per million tokens")
    concurrency = forms.IntegerField(
        label="Most calls at once",
        min_value=1,
        max_value=submissions.MOST_CONCURRENCY,
        required=False,
    )

    def __init__(self, data: Any, position: int, before: Endpoint | None) -> None:
        names = [name for name in self.base_fields if name != "key"]
        initial = model_to_dict(before, names) if before else {"concurrency": USUAL_CONCURRENCY}
        super().__init__(data, prefix=f"e{position}", initial=initial, label_suffix="")
        self.position, self.before = position, before

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        try:
            submissions.check_prices(data.get("input_price", 0), data.get("output_price", 0))
        except Invalid as error:
            self.add_error(error.field, str(error))
        return data

    def applied_to(self, endpoint: Endpoint) -> Endpoint:
        data = self.cleaned_data
        endpoint.input_price, endpoint.output_price = data["input_price"], data["output_price"]
        endpoint.concurrency = data["concurrency"] or USUAL_CONCURRENCY
        return endpoint


class EndpointForm(TermsForm):
    """Once valid, it has an unsaved `endpoint`. A typed key goes back only as a `held` token."""

    provider = forms.ChoiceField(
        choices={"": "Another endpoint, by its URL"} | {p.slug: p.name for p in PROVIDERS},
        required=False,
    )
    url = forms.CharField(
        label="URL",
        max_length=2000,
        required=False,
        widget=forms.TextInput({"placeholder": "https://api.example.com/v1", "inputmode": "url"}),
        help_text="Paste it as you have it, with or without /v1 or /chat/completions.",
    )
    protocol = forms.ChoiceField(choices=submissions.PROTOCOLS, required=False)
    model = forms.CharField(
        max_length=200, required=False, help_text="Optional for A2A and the turn protocol."
    )
    key = forms.CharField(
        required=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="Stored encrypted, sent only to this address, and never shown again.",
    )

    def __init__(self, data: Any, position: int, before: Endpoint | None, owner: User) -> None:
        super().__init__(data and data.copy(), position, before)
        self.owner = owner
        for provider in PROVIDERS:  # by its whole URL, so that a regional host stays as it is
            if before and (before.protocol, before.url) == (provider.protocol, provider.url):
                self.initial["provider"] = provider.slug
        self._hold("")

    @property
    def filled(self) -> bool:
        return any(self[name].data for name in ("provider", "url", "model", "key"))

    def clean(self) -> dict[str, Any]:
        data = super().clean()
        protocol, url = data.get("protocol") or "openai", data.get("url", "")
        if provider := _PROVIDERS.get(data.get("provider", "")):
            protocol, url = provider.protocol, provider.url
        typed = data.get("key")
        self._hold(keys.hold(typed, self.owner.id, "") if typed else self._token)
        try:
            key = self._key(submissions.public_url(protocol, url))
            if not self.errors:
                made = submissions.endpoint(protocol, url, data["model"], key, self.before)
                self.endpoint = self.applied_to(made)
        except Invalid as error:
            self.add_error(error.field, str(error))
            if isinstance(error.__cause__, KeyInUrl):
                self.data[self.add_prefix("url")] = ""  # type: ignore[index]
        return data

    @property
    def _token(self) -> str:
        return str(self.data.get(self.add_prefix("held"), ""))

    def _key(self, url: str) -> str:
        holder = self.owner.id, origin(url)
        key: str = self.cleaned_data.get("key") or keys.release(self._token, *holder)
        self._hold(key and keys.hold(key, *holder))
        if self._token and not key:
            raise Invalid("key", "Type the key again: the address has changed, or an hour passed.")
        return key

    def _hold(self, token: str) -> None:
        self.held = token
        kept = "the stored key" if self.before and self.before.sealed_key else ""
        kept = "the key you typed" if token else kept
        self.fields["key"].widget.attrs["placeholder"] = kept and f"Leave empty to keep {kept}"
