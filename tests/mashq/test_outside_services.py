"""A running site against a real SMTP server and an OAuth provider, both on loopback."""

import re
from email import message_from_bytes, policy
from types import SimpleNamespace
from urllib.parse import urlencode

import pytest
import requests
from aiohttp import web
from aiosmtpd.controller import Controller

from tests.support.browsing import PASSWORD
from tests.support.mock_endpoint import MockEndpoint
from tests.support.processes import eventually, fetch, free_port
from tests.support.sites import Site

TELL_ADA = """
from django.contrib.auth.models import User
from tournaments.site import notices
notices.tell(User.objects.get(username="ada"), "Éclair is approved", "/agents/")
"""


class Inbox(list):
    async def handle_DATA(self, server, session, envelope):
        self.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"


class GitHub(MockEndpoint):
    """Lets in one user, by the routes of a GitHub Enterprise Server."""

    def __init__(self):
        super().__init__(None, path="/login/oauth/access_token")
        self.pages = {
            "/api/v3/user": {"id": 7, "login": "octo"},
            "/api/v3/user/emails": [{"email": "o@example.com", "primary": True, "verified": True}],
        }

    async def _page(self, request):
        if request.path == "/login/oauth/authorize":
            granted = urlencode({"code": "the-code", "state": request.query["state"]})
            raise web.HTTPFound(f"{request.query['redirect_uri']}?{granted}")
        if request.headers.get("Authorization") != "token the-token":
            raise web.HTTPUnauthorized
        return await super()._page(request)

    async def _handle(self, request):
        form = await request.post()
        if (form["code"], form["client_secret"]) != ("the-code", "the-secret"):
            raise web.HTTPUnauthorized
        return web.json_response({"access_token": "the-token", "token_type": "bearer"})


@pytest.fixture(scope="module")
def arena(tmp_path_factory):
    smtp, port = Controller(inbox := Inbox(), "127.0.0.1", free_port()), free_port()
    url = f"http://127.0.0.1:{port}"
    with GitHub() as github, Site(tmp_path_factory.mktemp("site")) as site:
        smtp.start()
        site.callback(smtp.stop)
        site.env |= {
            "MASHQ_URL": url,
            "EMAIL_URL": f"smtp://127.0.0.1:{smtp.port}",
            "MASHQ_MAIL_FROM": "arena@example.org",
            "MASHQ_GITHUB_URL": github.origin,
            "MASHQ_GITHUB_CLIENT_ID": "the-id",
            "MASHQ_GITHUB_SECRET": "the-secret",
        }
        site.start("up", "--port", port)
        eventually(lambda: fetch(f"{url}/healthz"), 120)
        yield SimpleNamespace(site=site, url=url, inbox=inbox)


def send_form(visitor, url, **fields):
    visitor.get(url)
    return visitor.post(url, {"csrfmiddlewaretoken": visitor.cookies["csrftoken"], **fields})


def test_an_address_is_confirmed_and_then_gets_notices(arena):
    account = {"username": "ada", "password1": PASSWORD, "password2": PASSWORD}
    with requests.Session() as ada:
        send_form(ada, f"{arena.url}/accounts/signup/", email="ada@example.com", **account)
        link = re.search(r"http\S+/confirm-email/\S+", arena.inbox.pop().get_content())[0]
        assert "Signed in as ada" in send_form(ada, link).text
    arena.site.python(TELL_ADA)
    (notice,) = eventually(lambda: arena.inbox)
    assert (notice["From"], notice["To"]) == ("arena@example.org", "ada@example.com")
    assert notice["Subject"] == "[MAS-HQ Arena] Éclair is approved"
    assert f"{arena.url}/agents/" in notice.get_content()


def test_github_signs_a_visitor_up_and_later_in(arena):
    for _ in range(2):
        with requests.Session() as octo:
            page = send_form(octo, f"{arena.url}/accounts/github/login/")
        assert "Signed in as octo " in page.text
    addresses = arena.site.rows("SELECT email, verified FROM account_emailaddress")
    assert addresses.count(("o@example.com", 1)) == 1
