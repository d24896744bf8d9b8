import shutil

import pytest
from django.core.cache import cache
from django.db import connections
from playwright.sync_api import expect, sync_playwright

from matches.boards import create_board
from matches.models import TaskSet
from tests.support.mock_endpoint import MockEndpoint
from tests.support.playing import run, summariser, write_passages

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    """Playwright keeps an event loop running in this thread, so it must end with the module."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "chromium is not on PATH"
    expect.set_options(timeout=20_000)
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        # Django takes that loop for asynchronous code, and would refuse the tests' own queries.
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)
        connections.close_all()


@pytest.fixture
def faults():
    """Console errors and outside requests. A test that expects one takes it off the list."""
    return []


@pytest.fixture
def page(request, live_server, transactional_db, browser, faults):
    """A tab on the live site. Parametrise it indirectly to pass options for its context."""
    context = browser.new_context(base_url=live_server.url, **getattr(request, "param", {}))

    def check(sent):
        if not sent.url.startswith(f"{live_server.url}/"):
            faults.append(f"outside request: {sent.url}")

    context.on("request", check)
    context.on("console", lambda message: message.type == "error" and faults.append(message.text))
    context.on("weberror", lambda error: faults.append(str(error.error)))
    yield context.new_page()
    context.close()
    assert faults == []


@pytest.fixture
def board(transactional_db, tmp_path):
    cache.clear()
    run("import_tasks", write_passages(tmp_path / "p.jsonl"), "--name", "news", "--public")
    return create_board("news", TaskSet.objects.get(), "lexical", tasks_per_match=3)


@pytest.fixture
def mock(settings):
    with MockEndpoint(summariser) as endpoint:
        settings.ENDPOINT_HOSTS = frozenset({f"127.0.0.1:{endpoint.port}"})
        yield endpoint
