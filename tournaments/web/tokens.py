"""Personal tokens for the API."""

import hashlib
import secrets
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from roster.errors import Refused
from tournaments.models import Event, Token

MOST_PER_OWNER = 20
# The time of last use is written no more often, so that reading stays free of writes.
USE_NOTED_EVERY = timedelta(minutes=1)


@transaction.atomic
def issue(owner: User, name: str) -> str:
    """Make a token and return its secret, which cannot be read again."""
    if Token.objects.filter(owner=owner).count() >= MOST_PER_OWNER:
        raise Refused(f"You have {MOST_PER_OWNER} tokens, which is the limit. Revoke one first.")
    secret = f"mashq_{secrets.token_urlsafe(32)}"
    Token.objects.create(owner=owner, name=name, digest=_digest(secret))
    Event.objects.create(actor=owner, text=f"Made the API token {name}.")
    return secret


@transaction.atomic
def revoke(token: Token) -> None:
    Event.objects.create(actor=token.owner, text=f"Revoked the API token {token}.")
    token.delete()


def owner_of(secret: str) -> User | None:
    matching = Token.objects.filter(digest=_digest(secret))
    token, now = matching.filter(owner__is_active=True).first(), timezone.now()
    if token and (token.used is None or now - token.used > USE_NOTED_EVERY):
        matching.update(used=now)
    return token.owner if token else None


def _digest(secret: str) -> str:
    """A fast hash is enough for 256 random bits."""
    return hashlib.sha256(secret.encode()).hexdigest()
