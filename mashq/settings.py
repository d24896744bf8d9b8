"""Every setting, from the environment. docs/configuration.md lists the variables."""

import os
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit

from mashq import logs
from mashq.accounts.settings import *  # noqa: F403
from mashq.accounts.settings import ACCOUNT_APPS
from mashq.environment import Env, home, log_level, secret, site_name, site_url

# False after `import mashq` in somebody else's program, whose process we leave as it is.
OWNS_PROCESS = "DJANGO_SETTINGS_MODULE" in os.environ
if OWNS_PROCESS:
    # Set before NumPy loads. Our matrices are small, idle BLAS threads spin on cores that agents
    # are timed on, and its threaded solver overflows the small stacks of the web server's threads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
else:
    LOGGING_CONFIG = None

env = Env()
HOME = home()
PACKAGE = Path(__file__).resolve().parent
# A wheel carries templates and static files inside this package; a checkout has them beside it.
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent

REDIS_URL = env.str("REDIS_URL", "")
if REDIS_URL:
    # Left to their defaults, these would differ from one container to the next.
    _shared = ("DATABASE_URL", "MASHQ_SECRET_KEY", "MASHQ_SEALING_KEYS")
    if _unset := [name for name in _shared if not env.str(name, "").strip()]:
        raise SystemExit(f"With REDIS_URL, also set {', '.join(_unset)}: alike in all processes.")
    CACHES = {
        "default": {
            "BACKEND": "mashq.shared_cache.SharedCache",
            "LOCATION": REDIS_URL,
            "OPTIONS": {"socket_connect_timeout": 1, "socket_timeout": 1},
        }
    }

DEBUG = False
SECRET_KEY = env.str("MASHQ_SECRET_KEY", "") or secret("secret-key")
# The first seals endpoint keys; the others still open what they sealed.
SEALING_KEYS = env.str("MASHQ_SEALING_KEYS", "").split() or secret("sealing-keys").split()
ENDPOINT_HOSTS = frozenset(h.strip().lower() for h in env.list("MASHQ_ENDPOINT_HOSTS", default=[]))
LEASE_SECONDS = env.float("MASHQ_LEASE_SECONDS", 6)
SCORING_SECONDS = env.float("MASHQ_SCORING_SECONDS", 20)
SCORING_BATCHES = env.int("MASHQ_SCORING_BATCHES", 4)

SITE_NAME = site_name()
SITE_URL = site_url()
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *env.list("MASHQ_HOSTS", default=[])]
if SITE_URL:
    ALLOWED_HOSTS.append(urlsplit(SITE_URL).hostname)
    CSRF_TRUSTED_ORIGINS = [SITE_URL]
if SITE_URL.startswith("https://"):
    # The site speaks no TLS itself, so a proxy stands before it.
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_HSTS_SECONDS = env.int("MASHQ_HSTS_SECONDS", 30 * 24 * 3600)
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

DATABASES = {"default": env.db_url_config(env.str("DATABASE_URL", "") or "sqlite://")}
DATABASES["default"] |= {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}
if not env.str("DATABASE_URL", ""):
    DATABASES["default"]["NAME"] = str(HOME / "mashq.sqlite3")
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # Taking the write lock at BEGIN is what lets the timeout work between processes.
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL",
    }
else:
    # So that a server that has vanished is noticed in seconds.
    _timeouts = {"connect_timeout": 5, "keepalives_idle": 15, "tcp_user_timeout": 30_000}
    DATABASES["default"]["OPTIONS"] = _timeouts | DATABASES["default"].get("OPTIONS", {})
_postgres = DATABASES["default"]["ENGINE"].endswith("postgresql")
if (REDIS_URL and not find_spec("celery")) or (_postgres and not find_spec("psycopg")):
    raise SystemExit('PostgreSQL and Redis need an extra: pip install ".[scale]" in a clone.')
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

INSTALLED_APPS = [
    "mashq",
    "leaderboard",
    "tournaments",
    "matches",
    "roster",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    *ACCOUNT_APPS,
    "django_htmx",
]
MIDDLEWARE = [
    "mashq.server.health.middleware",
    "django.middleware.security.SecurityMiddleware",
    "mashq.server.assets.Middleware",
    "mashq.server.page_cache.Middleware",
    "mashq.server.admission.Middleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
]
ROOT_URLCONF = "mashq.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

STATIC_URL = "/static/"
STATICFILES_DIRS: list[Path | tuple[str, Path]] = [ASSETS / "static"]
# Found without importing them, which would slow every command's start.
for _name, _folder in {"plotly": "package_data", "ninja": "static/ninja"}.items():
    _spec = find_spec(_name)
    assert _spec and _spec.origin
    STATICFILES_DIRS.append((_name, Path(_spec.origin).parent / _folder))
WHITENOISE_USE_FINDERS = True
STORAGES = {
    "default": {"BACKEND": "django.core.files.storage.FileSystemStorage"},
    "staticfiles": {"BACKEND": "mashq.server.assets.VersionedStorage"},
}

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "script-src": ["'self'"],
        # Plotly styles its charts inline and draws its icons from data URLs.
        "style-src": ["'self'", "'unsafe-inline'"],
        "img-src": ["'self'", "data:"],
        "object-src": ["'none'"],
        "base-uri": ["'none'"],
        "frame-ancestors": ["'none'"],
    }
}

USE_I18N = False
TIME_ZONE = "UTC"
JSON_LOGS = env.bool("MASHQ_JSON_LOGS", bool(REDIS_URL))
_level = log_level() or ("INFO" if JSON_LOGS else "WARNING")
LOGGING = logs.configuration(as_json=JSON_LOGS, level=_level)
