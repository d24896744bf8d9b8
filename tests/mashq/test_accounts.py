import importlib
import re

import pytest
from django.contrib.auth.models import User
from django.core import mail
from django.core.cache import cache
from django.urls import clear_url_caches

from mashq import urls
from mashq.accounts import settings as accounts
from mashq.accounts import urls as account_urls
from tests.support.processes import environment, mashq, migrated_home

pytestmark = pytest.mark.django_db
PASSWORD = "correct horse battery"


@pytest.fixture(autouse=True)
def fresh_limits():
    cache.clear()
    yield
    cache.clear()


@pytest.fixture
def configure(settings, monkeypatch):
    """Apply environment variables to the account settings and pages."""
    without_mail = settings.SENDS_MAIL

    def reload_urls():
        importlib.reload(account_urls)
        importlib.reload(urls)
        clear_url_caches()

    def apply(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        for name, value in vars(importlib.reload(accounts)).items():
            if name.startswith(("ACCOUNT_", "ALLAUTH_", "SENDS_")):
                setattr(settings, name, value)
        reload_urls()

    yield apply
    settings.SENDS_MAIL = without_mail
    reload_urls()


def sign_up(client, name, headers=None, **more):
    data = {"username": name, "password1": PASSWORD, "password2": PASSWORD, **more}
    return client.post("/accounts/signup/", data, headers=headers)


def test_without_mail_sign_up_is_immediate_and_no_page_offers_mail(client):
    assert "Forgot" not in client.get("/accounts/login/").text
    assert sign_up(client, "ada").url == "/agents/"
    for path in ("password/reset/", "email/", "confirm-email/"):
        assert client.get(f"/accounts/{path}").status_code == 404


def test_with_mail_the_address_is_confirmed_first(client, configure):
    configure(EMAIL_URL="memorymail://")
    assert "Forgot" in client.get("/accounts/login/").text
    sign_up(client, "ada", email="ada@example.com")
    assert client.get("/agents/").status_code == 302
    client.post(re.search(r"/accounts/confirm-email/\S+", mail.outbox[0].body)[0])
    assert "Email address" in client.get("/agents/").text


def test_with_mail_an_account_that_has_no_address_can_still_sign_in(client, configure):
    configure(EMAIL_URL="memorymail://")
    User.objects.create_user("first", password=PASSWORD)
    response = client.post("/accounts/login/", {"login": "first", "password": PASSWORD})
    assert response.url == "/agents/"


def test_sign_ups_are_limited_by_the_address_that_the_proxy_saw(client, configure):
    configure(MASHQ_URL="https://arena.example.com")
    statuses = [
        sign_up(client, "", {"X-Forwarded-For": f"192.0.2.{n}, 198.51.100.1"}).status_code
        for n in range(21)
    ]
    assert statuses == [200] * 20 + [429]
    assert sign_up(client, "ada", {"X-Forwarded-For": "198.51.100.2"}).status_code == 302


def test_guessing_a_password_is_stopped(client):
    User.objects.create_user("ada", password=PASSWORD)
    for guess in [*"abcde", PASSWORD]:
        response = client.post("/accounts/login/", {"login": "ada", "password": guess})
    assert "Too many failed login attempts" in response.text


def test_github_sign_in_is_offered_only_when_configured(client, tmp_path):
    assert "GitHub" not in client.get("/accounts/login/").text
    home = migrated_home(tmp_path)
    env = environment(home, MASHQ_GITHUB_CLIENT_ID="the-id", MASHQ_GITHUB_SECRET="secret")
    script = (
        "from django.test import Client; c = Client(SERVER_NAME='localhost');"
        "print(c.get('/accounts/login/').text, c.post('/accounts/github/login/').url)"
    )
    shown = mashq(env, "shell", "-c", script)
    assert "Continue with GitHub" in shown.stdout, shown.stderr
    assert "client_id=the-id" in shown.stdout
