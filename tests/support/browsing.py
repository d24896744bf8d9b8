"""Steps that several browser tests take."""

from concurrent.futures import ThreadPoolExecutor

from django.db import connections
from django.test import Client

from tests.support.submitting import KEY, settle

PASSWORD = "correct horse battery"


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def sign_in(page, user):
    client = Client()
    client.force_login(user)
    session = {"name": "sessionid", "value": client.session.session_key}
    page.context.add_cookies([session | {"domain": "localhost", "path": "/"}])


def work_off():
    """In a thread, since Playwright's event loop has this one."""
    with ThreadPoolExecutor(1) as pool:
        pool.submit(settle).result()
        pool.submit(connections.close_all).result()


def sign_up_and_fill_in(page, url):
    page.goto("/agents/new/")
    page.get_by_role("link", name="sign up").click()
    page.get_by_label("Username").fill("ada")
    for name in ("password1", "password2"):
        page.locator(f"[name={name}]").fill(PASSWORD)
    click(page, "Sign Up")
    page.get_by_label("Name", exact=True).fill("<i>careful</i>")
    for name, value in {"url": f" {url}/chat/completions ", "model": "m", "key": KEY}.items():
        page.locator(f"[name=e0-{name}]").fill(value)
