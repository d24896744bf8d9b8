"""Where sign-in differs from allauth's."""

import logging
from typing import Any

import allauth.account.internal  # noqa: F401  (its stages cannot be imported before it)
from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.stages import EmailVerificationStage
from django.contrib import messages

log = logging.getLogger(__name__)


class VerifyAnyAddress(EmailVerificationStage):  # type: ignore[misc]
    """Lets in an account with no address: the first admin's, or one made before mail was set up."""

    def handle(self) -> Any:
        user = self.login.user
        return super().handle() if user.email or user.emailaddress_set.exists() else (None, True)


class Adapter(DefaultAccountAdapter):  # type: ignore[misc]
    def get_login_stages(self) -> list[str]:
        theirs = "allauth.account.stages.EmailVerificationStage"
        ours = f"{__name__}.{VerifyAnyAddress.__name__}"
        return [ours if stage == theirs else stage for stage in super().get_login_stages()]

    def send_mail(self, template_prefix: str, email: str, context: dict[str, Any]) -> None:
        try:
            super().send_mail(template_prefix, email, context)
        except OSError as error:
            log.warning("Could not send a mail: %s", error)
            messages.error(self.request, "The mail could not be sent. Try again in a few minutes.")
