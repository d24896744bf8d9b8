"""Endpoint keys, encrypted with secrets that are kept outside the database."""

import base64
import hashlib
import json
import os
import secrets
from pathlib import Path

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings
from filelock import FileLock

from roster.errors import Refused
from roster.models import Endpoint

HELD_SECONDS = 3600


def seal(key: str) -> str:
    return _cipher().encrypt(key.encode()).decode() if key else ""


def unseal(sealed: str) -> str:
    """Decrypt a key, or raise `cryptography.fernet.InvalidToken` if no secret opens it."""
    return _cipher().decrypt(sealed).decode() if sealed else ""


def same(sealed: str, other: str) -> bool:
    try:
        return sealed == other or unseal(sealed) == unseal(other)
    except InvalidToken:
        return False


def from_environment(variable: str, where: str = "key_env") -> str:
    """Return the key in an environment variable, if one is named. `where` is what named it."""
    key = os.environ.get(variable, "").strip()
    if variable and not key:
        raise Refused(f"{where}: {variable} is not set.")
    return key


def hold(key: str, owner_id: int, origin: str) -> str:
    """Return a token with which a form keeps a key between pages, for one owner and origin.

    An empty `origin` is that of a URL which has yet to be corrected, and stands for any.
    """
    return seal(json.dumps([owner_id, origin, key]))


def release(token: str, owner_id: int, origin: str) -> str:
    """Return the key that `hold` was given, or nothing if the token is old or someone else's."""
    try:
        *holder, key = json.loads(_cipher().decrypt(token, ttl=HELD_SECONDS))
    except (InvalidToken, ValueError, TypeError):
        return ""
    return str(key) if holder in ([owner_id, origin], [owner_id, ""]) else ""


def secrets_file() -> Path | None:
    """Return the file of sealing secrets, or None if they come from the environment."""
    from_environment = os.environ.get("MASHQ_SEALING_KEYS", "").strip()
    return None if from_environment else settings.HOME / "sealing-keys"


def rotate() -> int:
    """Seal every key afresh, with a new secret if the site keeps its own. Returns how many.

    The new secret is on disk before any row needs it, so a crash at any point loses nothing.
    """
    path = secrets_file()
    if path is None:
        return _reseal()
    with FileLock(path.with_suffix(".lock")):
        ring = [secrets.token_urlsafe(48), *sealing_secrets()]
        _store(path, ring)
        count = _reseal()
        # The one before stays, for a key that another process was sealing just then.
        _store(path, ring[:2])
    return count


def _reseal() -> int:
    cipher, unreadable = _cipher(), 0
    rows = list(Endpoint.objects.exclude(sealed_key="").values_list("id", "sealed_key"))
    for id_, sealed in rows:
        try:
            fresh = cipher.rotate(sealed).decode()
        except InvalidToken:
            unreadable += 1
        else:
            # Unless its owner has replaced or erased it meanwhile.
            Endpoint.objects.filter(id=id_, sealed_key=sealed).update(sealed_key=fresh)
    if unreadable:
        raise Refused(
            f"No secret opens {unreadable} of the {len(rows)} keys; the others are sealed afresh. "
            "Put the missing secret back, or have those keys replaced, and run this again."
        )
    return len(rows)


def _store(path: Path, ring: list[str]) -> None:
    draft = path.with_suffix(".new")
    draft.touch(mode=0o600)
    with draft.open("w") as file:
        file.write("\n".join(ring) + "\n")
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
    if os.name == "posix":  # the rename must reach the disk before the rows do
        folder = os.open(path.parent, os.O_RDONLY)
        os.fsync(folder)
        os.close(folder)


def sealing_secrets() -> list[str]:
    """Read the sealing secrets afresh, so that running processes follow a rotation."""
    path = secrets_file()
    return path.read_text().split() if path else list(settings.SEALING_KEYS)


def _cipher() -> MultiFernet:
    digests = (hashlib.sha256(secret.encode()).digest() for secret in sealing_secrets())
    return MultiFernet([Fernet(base64.urlsafe_b64encode(digest)) for digest in digests])
