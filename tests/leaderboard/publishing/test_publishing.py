import base64
import gzip
import io
import re
import zipfile

import pytest
from django.core.management import CommandError

import mashq
from matches.boards import set_hidden
from matches.models import Board
from roster.keys import seal
from roster.models import Endpoint
from tests.support.boards import add_round, make_board
from tests.support.mock_endpoint import MockEndpoint, error
from tests.support.pages import LEAN, THOROUGH, change_agent, crowd, trio
from tests.support.playing import number_in, passage, run, standings, summariser
from tournaments.web import tokens

pytestmark = pytest.mark.django_db


def everything_in(folder):
    """All text that is published there, with that of the files inside a page."""
    found = [path.read_bytes() for path in folder.rglob("*") if path.is_file()]
    for packed in re.findall(rb'href="data:[^,"]*;base64,([^"]*)"', b"".join(found)):
        inner = base64.b64decode(packed)
        found.append(gzip.decompress(inner) if inner.startswith(b"\x1f\x8b") else inner)
    return b"\n".join(found).decode()


def published_both_ways(folder):
    run("publish", "--board", "news", folder)
    run("publish", "--board", "news", folder / "report.html", "--single-file")
    return everything_in(folder)


def ranking_at(page, beta):
    ranking = page.split(f'<template data-beta="{beta}">')[1].split("</template>")[0]
    return re.findall(r'<th scope="row">.*?<a href="#agents/\d+/">(.*?)</a>', ranking)


def test_it_ranks_every_agent_as_the_live_site_does_at_each_beta(tmp_path):
    crowd(30, "news")
    Board.objects.update(beta=0.0123)
    page = mashq.publish("news", tmp_path).read_text()
    orders = [ranking_at(page, beta) for beta in ("0", "0.0123", "1")]
    assert orders == [list(standings("news", "--beta", beta)) for beta in ("0", "0.0123", "1")]
    assert orders[0] != orders[2]


def test_every_link_leads_somewhere_in_the_folder(tmp_path):
    trio()
    page = mashq.publish("news", tmp_path).read_text()
    addresses = set(re.findall(r' (?:href|src|action)="([^"]*)"', page))
    places = {f"#{id_}" for id_ in re.findall(r' id="([^"]*)"', page)}
    assert {"#sure", "mashq/results.csv"} < addresses
    assert [a for a in addresses - places if a[:1] in "/?#" or not (tmp_path / a).is_file()] == []


def test_its_data_rebuilds_the_standings(tmp_path):
    trio()
    mashq.publish("news", tmp_path)
    run("import_results", tmp_path / "mashq" / "results.csv", "--board", "copy")
    assert [(row.agent, row.elo) for row in mashq.standings("copy")] == [
        (row.agent, row.elo) for row in mashq.standings("news")
    ]


def test_it_holds_nothing_private(transactional_db, tmp_path, monkeypatch, impatient):
    monkeypatch.setenv("SECRET_VARIABLE", "secret-key")
    trio(earlier := make_board("secret-board"))
    set_hidden(earlier, True)

    def respond(body):
        failing = body["model"] == "sloppy" and number_in(body) % 5 == 0
        return error(400, "For the secret-account.") if failing else summariser(body)

    private = {"system": "A secret-system.", "extra_body": {"user": "secret-field"}}
    agents = [
        {"name": "good", "model": "good", "prompt": "{task} A secret-prompt.", **private},
        {"name": "sloppy", "model": "sloppy", "prompt": "{task} Be open.", "publish_prompt": True},
    ]
    tasks = [{"id": f"secret-id-{n}", "text": passage(n)} for n in range(20)]
    with MockEndpoint(respond) as mock:
        keys = {"board": "news", "tasks": tasks, "agents": agents, "detector": "lexical"}
        keys |= {"endpoint": {"url": mock.url, "key_env": "SECRET_VARIABLE"}}
        mashq.play(keys, rounds=1, tasks_per_match=10)
        Board.objects.filter(slug="news").update(previous=earlier)
        Endpoint.objects.update(sealed_key=(sealed := seal("secret-stored")))
        never = re.compile(rf"secret[-_](?!id)|:{mock.port}/|{sealed}|{tmp_path.parent}", re.I)

        found = published_both_ways(tmp_path)
        assert "Be open." in found
        assert never.findall(found) == []
        assert re.findall("secret-id|harbour board|northern pier", found) == []

        mashq.play(keys, rounds=1, public=True)
        found = published_both_ways(tmp_path)
        assert "northern pier" in found
        assert never.findall(found) == []


def test_it_has_the_grid_of_prompts_and_models_only_if_prompts_differ(tmp_path):
    board = trio()
    assert 'id="variants"' not in published_both_ways(tmp_path)
    change_agent(board, "lean", call_settings={"system": "A secret."}, prompt_name="editor")
    change_agent(board, "weak", call_settings={"prompt": "{task} Another secret."})
    found = published_both_ways(tmp_path)
    part = found.split('id="variants"')[1].split('id="agents"')[0]
    titles = ["By prompt", "By model", "Each model with each prompt"]
    assert re.findall("<h2>(.*?)</h2>", part) == titles
    assert {"editor", "Own prompt 1"} < set(re.findall('scope="col">(.*?)</th>', part))
    assert all(link.startswith("#agents/") for link in re.findall('href="(.*?)"', part))
    assert "Group by" not in part and " secret." not in found


def test_answers_of_a_round_in_play_stay_out(tmp_path):
    add_round(trio(), {"thorough": THOROUGH, "lean": LEAN}, over=False)
    found = published_both_ways(tmp_path)
    assert "Answer of lean to 1-0." in found
    assert "to 2-0." not in found


def test_a_name_stays_text(tmp_path, settings):
    settings.SITE_NAME = "Tom & <b>Co</b>"
    change_agent(trio(), "lean", name='</template><a href="/x"><script>', description="<img src=x>")
    page = mashq.publish("news", tmp_path).read_text()
    assert "Tom &amp; &lt;b&gt;Co" in page
    assert not re.search(r"<script>|<img src=x|<b>Co|MAS-HQ Arena", page)


def test_it_refuses_a_hidden_or_empty_board_and_overwrites_only_its_own(tmp_path):
    board = make_board()
    with pytest.raises(CommandError, match="no standings yet"):
        run("publish", "--board", "news", tmp_path)
    set_hidden(trio(board), True)
    with pytest.raises(CommandError, match="is hidden"):
        run("publish", "--board", "news", tmp_path)
    assert list(tmp_path.iterdir()) == []

    set_hidden(board, False)
    for name in ("index.html", "README.md"):
        (tmp_path / name).write_text("Mine.")
    with pytest.raises(CommandError, match="is not a published board"):
        run("publish", "--board", "news", tmp_path)
    with pytest.raises(CommandError, match="Cannot write"):
        run("publish", "--board", "news", tmp_path / "README.md")
    (tmp_path / "index.html").unlink()
    run("publish", "--board", "news", tmp_path)
    assert (tmp_path / "README.md").read_text() == "Mine."


def test_only_admins_download_it_and_they_get_what_visitors_see(client, admin_client, admin_user):
    board = trio()
    change_agent(board, "lean", call_settings={"system": "A secret-system."})
    address, route = "/manage/boards/news/site.zip", "/api/v1/manage/boards/news/site.html"
    assert address in admin_client.get("/manage/boards/news/").text
    archive = zipfile.ZipFile(io.BytesIO(admin_client.get(address).content))
    assert b"secret-system" not in archive.read("index.html")
    assert b"sdk: static" in archive.read("README.md")
    assert (client.get(address).status_code, client.get(route).status_code) == (302, 401)
    report = client.get(
        route, headers={"Authorization": f"Bearer {tokens.issue(admin_user, 'ci')}"}
    )
    assert report["Content-Disposition"] == 'attachment; filename="news.html"'

    set_hidden(board, True)
    assert "is hidden" in admin_client.get(address, follow=True).text


def test_only_the_embedded_view_may_be_framed(client, admin_client):
    board = trio()
    for _ in ("made", "cached"):
        framed = client.get("/boards/news/embed/?beta=0.1")
        assert "X-Frame-Options" not in framed
        assert "frame-ancestors" not in framed["Content-Security-Policy"]
        assert "script-src 'self'" in framed["Content-Security-Policy"]
    assert "Sign out" not in admin_client.get("/boards/news/embed/").text
    for address in ("/", "/boards/news/", "/methods/", "/accounts/login/"):
        page = client.get(address)
        assert page["X-Frame-Options"] == "DENY"
        assert "frame-ancestors 'none'" in page["Content-Security-Policy"]
    set_hidden(board, True)
    assert admin_client.get("/boards/news/embed/").status_code == 404
