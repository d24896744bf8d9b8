"""A file that an admin has sent, kept between its preview and its import."""

import shutil
import time
import uuid
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import User
from django.core.files.base import File
from django.core.files.storage import FileSystemStorage
from django.http import HttpRequest

MAX_BYTES = 250_000_000
OTHER_FIELDS_BYTES = 100_000
KEPT_SECONDS = 3600
# In characters, which may take four of a file name's 255 bytes each.
LONGEST_NAME = 60


def too_large(request: HttpRequest) -> bool:
    length = request.headers.get("Content-Length", "")
    return length.isdecimal() and int(length) > MAX_BYTES + OTHER_FIELDS_BYTES


def keep(files: Iterable["File[bytes]"], owner: User) -> uuid.UUID:
    discard_old()
    token = uuid.uuid4()
    storage = FileSystemStorage(
        _folder(token, owner), file_permissions_mode=0o600, directory_permissions_mode=0o700
    )
    for file in files:
        storage.save(str(file.name)[-LONGEST_NAME:], file)
    return token


def find(token: uuid.UUID, owner: User) -> list[Path]:
    """List the upload's files. There are none if it is another user's, or is gone."""
    discard_old()
    return sorted(_folder(token, owner).glob("*"))


def discard(token: uuid.UUID, owner: User) -> None:
    shutil.rmtree(_folder(token, owner), ignore_errors=True)


def discard_old() -> None:
    for folder in _root().glob("*"):
        with suppress(FileNotFoundError):  # another request may be discarding it too
            if folder.stat().st_mtime < time.time() - KEPT_SECONDS:
                shutil.rmtree(folder)


def _root() -> Path:
    return Path(settings.HOME, "uploads")


def _folder(token: uuid.UUID, owner: User) -> Path:
    return _root() / f"{owner.id}-{token}"
