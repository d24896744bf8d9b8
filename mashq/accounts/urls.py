"""allauth's pages, without those that lead nowhere on this site."""

from allauth import urls
from allauth.account import urls as account_urls
from django.conf import settings

# Signing in by a mailed code is switched off, and no page here asks for the password twice.
_UNUSED = ("code", "reauthenticate")
_NEED_MAIL = ("email", "reset_password")
_DROPPED = _UNUSED if settings.SENDS_MAIL else _UNUSED + _NEED_MAIL

urlpatterns = [
    *(page for page in account_urls.urlpatterns if not any(w in page.name for w in _DROPPED)),
    *(each for each in urls.urlpatterns if getattr(each, "urlconf_name", None) is not account_urls),
]
