"""The forms for naming a user and making an API token."""

from django import forms
from django.contrib.auth.models import User

from roster.errors import Refused
from tournaments.site.administration import user_named
from tournaments.web.forms.fields import PlainForm


class UserForm(PlainForm):
    user = forms.CharField(label="Username", max_length=150)

    def clean_user(self) -> User:
        try:
            return user_named(self.cleaned_data["user"])
        except Refused as error:
            raise forms.ValidationError(str(error)) from None


class TokenForm(PlainForm):
    name = forms.CharField(max_length=60, help_text="Such as where it will be used.")
