"""Responses that are sent again from memory, and the bound on those that are not."""

import gzip
from concurrent.futures import ThreadPoolExecutor
from threading import Event, Semaphore

import pytest
from django.db import connection
from django.http import HttpResponse, StreamingHttpResponse
from django.test import RequestFactory

from leaderboard.standings import precedence
from mashq.server import admission, page_cache
from mashq.server.process import DOWNLOADS, TURNS
from matches.models import Board
from tests.support.boards import add_round
from tests.support.pages import HTMX, LEAN, WEAK, trio
from tests.support.submitting import signed_in

PAGE = "/boards/news/"
URLS = ["/", PAGE, f"{PAGE}sensitivity/?beta=0.1", "/api/v1/boards/news/standings"]


@pytest.fixture(autouse=True)
def ageless(monkeypatch):
    monkeypatch.setattr(page_cache, "MAX_AGE_SECONDS", 3600)


@pytest.fixture
def board(db):
    return trio()


@pytest.mark.parametrize("url", URLS)
def test_a_repeat_takes_one_query_and_is_never_stale(client, board, url, django_assert_num_queries):
    first = client.get(url)
    with django_assert_num_queries(1):
        again = client.get(url)
    assert (again.content, again.headers) == (first.content, first.headers)
    assert "Content-Security-Policy" in again
    add_round(board, {"lean": LEAN, "newcomer": WEAK})
    assert "newcomer" in client.get(url, headers={"If-None-Match": first["ETag"]}).text


def test_a_copy_is_compressed_and_revalidated(client, board):
    plain, zipped = client.get(PAGE), client.get(PAGE, headers={"Accept-Encoding": "br, gzip"})
    assert gzip.decompress(zipped.content) == plain.content
    assert int(zipped["Content-Length"]) == len(zipped.content) < len(plain.content) / 2
    same = client.get(PAGE, headers={"If-None-Match": plain["ETag"]})
    assert (same.status_code, same.content) == (304, b"")
    assert {"Accept-Encoding", "Cookie", "HX-Request"} <= set(same["Vary"].split(", "))


def test_htmx_gets_copies_of_its_own(client, board):
    assert "<html" in client.get(PAGE).text
    dragged = client.get(PAGE, headers=HTMX | {"HX-Trigger": "slider"})
    assert "<html" not in dragged.text
    assert "HX-Push-Url" not in dragged
    released = client.get(PAGE, headers=HTMX | {"If-None-Match": dragged["ETag"]})
    assert released.content == dragged.content
    assert "HX-Push-Url" in released


def test_a_signed_in_user_neither_gets_a_copy_nor_leaves_one(board):
    client = signed_in("admin", is_staff=True)
    for _ in range(2):
        assert "Sign out" in client.get(PAGE).text
        session = client.cookies.pop("sessionid")
        assert "Sign out" not in client.get(PAGE).text
        client.cookies["sessionid"] = session


def test_a_board_that_is_hidden_is_gone_at_once(client, board):
    assert all("thorough" in client.get(url).text for url in URLS)
    Board.objects.update(hidden=True)
    assert not any("thorough" in client.get(url).text for url in URLS)


def test_a_lost_connection_is_opened_again(client, transactional_db):
    trio()
    connection.connection.close()
    assert "thorough" in client.get(PAGE).text


class Site:
    """The middleware before a view that shows the stamp, and holds requests that ask for it."""

    def __init__(self, pool):
        self.stamp, self.calls, self.pool = "first", 0, pool
        self.arrived, self.entered, self.go = Semaphore(0), Semaphore(0), Event()
        self.respond = HttpResponse
        self.middleware = page_cache.Middleware(admission.Middleware(self.view))

    def read_stamps(self, slug):
        stamps = [(self.stamp,)]
        self.arrived.release()
        return stamps

    def view(self, request):
        self.calls += 1
        shown = self.stamp
        if "held" in request.GET:
            self.entered.release()
            assert self.go.wait(60)
        return self.respond(shown)

    def get(self, query="", path=PAGE, **headers):
        return self.middleware(RequestFactory().get(f"{path}?{query}", headers=headers))

    def start(self, query):
        """Returns once the request has read the stamp."""
        self.arrived = Semaphore(0)
        future = self.pool.submit(self.get, query)
        assert self.arrived.acquire(timeout=60)
        return future


@pytest.fixture
def site(monkeypatch):
    with ThreadPoolExecutor(TURNS) as pool:
        made = Site(pool)
        monkeypatch.setattr(page_cache, "read_stamps", made.read_stamps)
        yield made
        made.go.set()


def test_a_copy_expires_though_its_stamp_stays(site, monkeypatch):
    site.get(), site.get()
    assert site.calls == 1
    monkeypatch.setattr(page_cache, "MAX_AGE_SECONDS", 0)
    site.get()
    assert site.calls == 2


def with_cookie(text):
    response = HttpResponse(text)
    response.set_cookie("a", "b")
    return response


@pytest.mark.parametrize(
    "respond",
    [
        with_cookie,
        StreamingHttpResponse,
        lambda text: HttpResponse(text, status=400),
        lambda text: HttpResponse(text, headers={"Vary": "Cookie, Accept-Language"}),
        lambda text: HttpResponse(text, headers={"Cache-Control": "max-age=0, private"}),
    ],
)
def test_some_responses_are_never_kept(site, respond):
    site.respond = respond
    site.get(), site.get()
    assert site.calls == 2


@pytest.mark.parametrize("headers", [{"Authorization": "Bearer x"}, {"Cookie": "messages=x"}])
def test_a_token_or_a_waiting_message_gets_no_copy(site, headers):
    site.get(), site.get(**headers)
    assert site.calls == 2


def test_copies_are_bounded_in_bytes_and_the_one_in_use_stays(site, monkeypatch):
    monkeypatch.setattr(page_cache, "MAX_BYTES", 20_000)
    site = Site(site.pool)
    for beta in range(50):
        site.get(f"beta={beta}"), site.get()
    assert site.calls == 51
    site.get("beta=0")
    assert site.calls == 52


def test_identical_requests_share_a_response_unless_it_is_older_than_they_are(site):
    early = [site.start("held=1")]
    assert site.entered.acquire(timeout=60)
    early += [site.start("held=1") for _ in range(8)]
    site.stamp = "second"
    late = [site.start("held=1") for _ in range(8)]
    site.go.set()
    assert early[0].result().text == "first"
    assert {each.result().status_code for each in early} == {200}
    assert {each.result().text for each in late} == {"second"}
    assert site.calls == 2


@pytest.mark.parametrize("path", [f"{PAGE}?held=1&beta=", "/tournaments/1/crosstable.csv?held="])
def test_a_flood_is_refused_while_plain_pages_are_made_anew(site, path):
    path, query = path.split("?")
    flood = [site.pool.submit(site.get, f"{query}{n}", path) for n in range(TURNS)]
    refused = Semaphore(0)
    for each in flood:
        each.add_done_callback(lambda _: refused.release())
    assert all(refused.acquire(timeout=60) for _ in range(TURNS - admission.MAX_REQUESTS))
    site.stamp = "second"
    assert site.get().text == site.get("next=/", "/accounts/login/").text == "second"
    excess = [site.get("beta=99", Cookie="sessionid=x"), site.get("", f"{PAGE}standings.csv")]
    assert [(each.status_code, each["Retry-After"]) for each in excess] == [(429, "1")] * 2
    site.go.set()
    assert sum(each.result().status_code == 200 for each in flood) == admission.MAX_REQUESTS
    assert site.get("beta=99").status_code == 200


def test_a_slow_request_lets_a_plain_page_go_first(site, monkeypatch):
    monkeypatch.setattr(precedence, "LONGEST_WAIT", 60)
    site.respond = lambda text: site.entered.release() or (site.go.wait(60) and HttpResponse(text))
    plain = site.start("")
    assert site.entered.acquire(timeout=60)
    slow = site.start("beta=1")
    assert not site.entered.acquire(timeout=0.2)
    site.go.set()
    assert plain.result().text == slow.result().text == "first"


def test_a_stream_keeps_its_place_until_it_is_closed_even_unread(site, db):
    site.respond = StreamingHttpResponse
    *streams, excess = (site.get("", "/boards/news/r.jsonl") for _ in range(DOWNLOADS + 1))
    assert ({each.status_code for each in streams}, excess.status_code) == ({200}, 429)
    streams[0].close()
    assert site.get("", "/boards/news/r.jsonl").getvalue() == b"first"


def test_the_limits_leave_turns_for_cached_pages():
    assert admission.MAX_REQUESTS + admission.MAX_WAITING < TURNS
