"""The product's settings, in a home of their own."""

import atexit
import os
import shutil
import tempfile

os.environ["MASHQ_HOME"] = tempfile.mkdtemp(prefix="mashq-tests-")
atexit.register(shutil.rmtree, os.environ["MASHQ_HOME"], ignore_errors=True)
# Tests that need Redis start their own.
os.environ.pop("REDIS_URL", None)

from mashq.settings import *  # noqa: F403
from mashq.settings import DATABASES, HOME

if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # A file, because workers write from their own threads.
    DATABASES["default"]["TEST"] = {"NAME": str(HOME / "test.sqlite3")}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
