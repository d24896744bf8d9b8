"""The settings for accounts and mail, which `mashq.settings` takes in whole."""

from urllib.parse import urlsplit

from mashq.environment import Env, home, site_name, site_url

_env = Env()
_site = urlsplit(site_url())

ACCOUNT_APPS = ["allauth", "allauth.account"]
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "NumericPassword")
]
ACCOUNT_ADAPTER = "mashq.accounts.adapter.Adapter"
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "my-agents"
AGENTS_PER_OWNER = _env.int("MASHQ_AGENTS_PER_OWNER", 5)
DISPUTES_PER_OWNER = _env.int("MASHQ_DISPUTES_PER_OWNER", 10)

SENDS_MAIL = bool(_env.str("EMAIL_URL", ""))
if SENDS_MAIL:
    vars().update(_env.email_url("EMAIL_URL"))
    EMAIL_TIMEOUT = 20
    DEFAULT_FROM_EMAIL = _env.str("MASHQ_MAIL_FROM", f"arena@{_site.hostname or 'localhost'}")
ACCOUNT_EMAIL_SUBJECT_PREFIX = f"[{site_name()}] "
ACCOUNT_EMAIL_VERIFICATION = "mandatory" if SENDS_MAIL else "none"
ACCOUNT_LOGIN_ON_EMAIL_CONFIRMATION = True
ACCOUNT_SIGNUP_FIELDS = ["username*", *["email*"] * SENDS_MAIL, "password1*", "password2*"]
ACCOUNT_DEFAULT_HTTP_PROTOCOL = _site.scheme or "http"

ACCOUNT_RATE_LIMITS = {"signup": "20/h/ip"}
# The site speaks no TLS itself, so an https address means that a proxy stands before it.
ALLAUTH_TRUSTED_PROXY_COUNT = _env.int("MASHQ_PROXIES", int(_site.scheme == "https"))
NINJA_NUM_PROXIES = ALLAUTH_TRUSTED_PROXY_COUNT
API_READS_PER_MINUTE = _env.int("MASHQ_API_READS_PER_MINUTE", 30_000)
# Where the limits on accounts count. In files, so that every web process sees the same counts.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.filebased.FileBasedCache",
        "LOCATION": home() / "rate-limits",
        "OPTIONS": {"MAX_ENTRIES": 10_000},
    }
}

# Importing the provider slows every command's start, so it is installed only when it is used.
if _client_id := _env.str("MASHQ_GITHUB_CLIENT_ID", ""):
    ACCOUNT_APPS += ["allauth.socialaccount", "allauth.socialaccount.providers.github"]
    _github = {"APP": {"client_id": _client_id, "secret": _env.str("MASHQ_GITHUB_SECRET")}}
    if _server := _env.str("MASHQ_GITHUB_URL", ""):
        _github["GITHUB_URL"] = _server
    SOCIALACCOUNT_PROVIDERS = {"github": _github}
