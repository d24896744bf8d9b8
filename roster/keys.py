"""Endpoint keys, encrypted with secrets that are kept outside the database."""

import base64
import hashlib

from cryptography.fernet import Fernet, MultiFernet
from django.conf import settings


def seal(key: str) -> str:
    return _cipher().encrypt(key.encode()).decode() if key else ""


def unseal(sealed: str) -> str:
    """Raises `cryptography.fernet.InvalidToken` if no sealing key opens it."""
    return _cipher().decrypt(sealed).decode() if sealed else ""


def _cipher() -> MultiFernet:
    digests = (hashlib.sha256(secret.encode()).digest() for secret in settings.SEALING_KEYS)
    return MultiFernet([Fernet(base64.urlsafe_b64encode(digest)) for digest in digests])
