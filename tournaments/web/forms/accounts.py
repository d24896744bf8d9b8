"""The forms for making an admin and an API token."""

from django import forms
from django.contrib.auth.models import User

from tournaments.web.forms.fields import PlainForm


class AdminForm(PlainForm):
    user = forms.CharField(label="Username", max_length=150)

    def clean_user(self) -> User:
        name = self.cleaned_data["user"]
        users = User.objects.filter(is_active=True, username__iexact=name)
        user = users.filter(username=name).first() or users.first()
        if user is None:
            raise forms.ValidationError("Nobody has that username. They must sign up first.")
        return user


class TokenForm(PlainForm):
    name = forms.CharField(max_length=60, help_text="Such as where it will be used.")
