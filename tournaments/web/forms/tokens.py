from django import forms

from tournaments.web.forms.fields import PlainForm


class TokenForm(PlainForm):
    name = forms.CharField(max_length=60, help_text="Such as where it will be used.")
