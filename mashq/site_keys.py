"""Keeps every process of a site on the same secret key and the same sealing keys."""

from cryptography.fernet import InvalidToken
from django.conf import settings
from django.db import connection
from django.utils.crypto import salted_hmac

from mashq.models import KeyRecord
from roster.errors import Refused
from roster.keys import sealing_secrets, unseal
from roster.models import Endpoint

_VARIABLES = {"secret": "MASHQ_SECRET_KEY", "sealing": "MASHQ_SEALING_KEYS"}


def require_same() -> None:
    """The first process to use a database records its keys there. Others must have the same."""
    ours = _fingerprints()
    record = KeyRecord.objects.first()
    if record is None:
        _require_readable_endpoint_keys()
        record, _ = KeyRecord.objects.get_or_create(id=1, defaults=ours)
    if wrong := [name for key, name in _VARIABLES.items() if getattr(record, key) != ours[key]]:
        raise Refused(
            f"The site's other processes have another {' and '.join(wrong)}. Give all the same. "
            "If you have changed the keys on purpose, run `mashq accept_keys` with the new ones."
        )


def accept() -> None:
    """SQLite keeps no record, since its keys lie beside it."""
    if connection.vendor == "sqlite":
        return
    _require_readable_endpoint_keys()
    KeyRecord.objects.update_or_create(id=1, defaults=_fingerprints())


def _require_readable_endpoint_keys() -> None:
    for endpoint in Endpoint.objects.exclude(sealed_key=""):
        try:
            unseal(endpoint.sealed_key)
        except InvalidToken:
            raise Refused(
                f"MASHQ_SEALING_KEYS cannot open the stored key of {endpoint}. "
                "Keep the earlier sealing keys in it, after the new one."
            ) from None


def _fingerprints() -> dict[str, str]:
    keys = {"secret": settings.SECRET_KEY, "sealing": " ".join(sealing_secrets())}
    return {
        name: salted_hmac("mashq.site_keys", name, secret=key, algorithm="sha256").hexdigest()
        for name, key in keys.items()
    }
