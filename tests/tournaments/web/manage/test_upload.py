import csv
import io
import json
import os

import pyarrow
import pytest
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from openpyxl import Workbook
from pyarrow import parquet

from matches.models import Task, TaskSet
from tests.support.pages import text
from tests.support.playing import passage
from tournaments.web import uploads

URL = "/manage/upload/"
ROWS = [{"id": f"p{n}", "Passage": passage(n)} for n in range(6)]


@pytest.fixture(autouse=True)
def kept(settings, tmp_path):
    settings.HOME = tmp_path
    return lambda: list(tmp_path.glob("uploads/*/*"))


def encoded(rows, suffix):
    grid, out = [list(rows[0]), *(list(row.values()) for row in rows)], io.BytesIO()
    if suffix == "xlsx":
        book = Workbook()
        for line in grid:
            book.active.append(line)
        book.save(out)
    elif suffix == "parquet":
        parquet.write_table(pyarrow.Table.from_pylist(rows), out)
    elif suffix in ("csv", "tsv"):
        table = io.StringIO()
        csv.writer(table, delimiter="\t" if suffix == "tsv" else ";").writerows(grid)
        out.write(table.getvalue().encode("utf-8-sig"))
    else:
        whole = json.dumps(rows) if suffix == "json" else "\n".join(map(json.dumps, rows))
        out.write(whole.encode())
    return out.getvalue()


def send(client, rows=ROWS, suffix="jsonl", stem="tasks", **fields):
    """The preview's URL."""
    file = SimpleUploadedFile(f"{stem}.{suffix}", encoded(rows, suffix))
    return client.post(URL, {"file": file, "name": "mine", **fields}).url


@pytest.mark.parametrize("suffix", ["csv", "tsv", "json", "jsonl", "xlsx", "parquet"])
def test_a_file_is_previewed_then_imported_then_forgotten(staff, kept, suffix):
    url = send(staff, suffix=suffix, stem="港" * 200, credit="Port & Quay")
    assert "Import 6 tasks" in text(staff.get(url))
    assert not TaskSet.objects.exists()
    assert kept()[0].stat().st_mode & 0o077 == 0
    assert "Added 6 tasks." in text(staff.post(url, follow=True))
    assert list(TaskSet.objects.values_list("public", "credit")) == [(False, "Port & Quay")]
    assert Task.objects.get(key="p4").text == passage(4)
    assert kept() == []
    assert "has been imported" in text(staff.post(url, follow=True))


def test_the_preview_reports_what_is_left_out_and_keeps_markup_as_text(staff, task_set):
    new = {"text": f"<script>{passage(50)}", "question": "<i>?", "answers": "<b>"}
    url = send(staff, [new, new, {"text": passage(1)}, {"text": "Brief."}], name="harbours")
    response = staff.get(url)
    for note in ("1 repeating an earlier row: Line 2", "1 already in the set: Line 3", ": Line 4"):
        assert note in text(response)
    assert "&lt;script&gt;The harbour" in response.text
    assert "&lt;i&gt;?</b>" in response.text
    assert "&lt;b&gt;</span>" in response.text


def test_columns_can_be_named_without_sending_the_file_again(staff):
    url = send(staff, [{"body": passage(n), "topic": "Ports"} for n in range(4)], "csv")
    assert "The columns are: body, topic." in text(staff.get(url))
    staff.post(f"{url}&text_column=body&domain_column=topic")
    assert Task.objects.filter(domain="ports").count() == 4


@pytest.mark.parametrize("header", ["id;body", "nr;body"])
def test_under_a_title_the_error_lists_the_real_columns(staff, header):
    file = SimpleUploadedFile("a.csv", f"Port news\n\n{header}\n1;{passage(1)}\n".encode())
    said = text(staff.post(URL, {"file": file, "name": "mine"}, follow=True))
    assert "no column is named text" in said
    assert f"The columns are: {header.replace(';', ', ')}." in said


def test_columns_and_the_encoding_are_picked_from_lists(staff):
    data = 'ask,hits\nWho?,"[{""body"": ""Zoë came.""}]"'.encode("cp1252")
    url = staff.post(URL, {"file": SimpleUploadedFile("a.csv", data), "name": "mine"}).url
    assert "is not UTF-8" in text(staff.get(url))
    assert '<option value="hits.body">' in staff.get(f"{url}&encoding=cp1252").text
    chosen = {"encoding": "cp1252", "text_column": "hits.body", "question_column": "ask"}
    staff.post(url, {"name": "mine", **chosen})
    assert Task.objects.get().chunk_texts == ["Zoë came."]


def test_a_bad_last_row_imports_nothing(staff):
    url = send(staff, [*ROWS, {"id": "p0", "Passage": passage(99)}])
    assert "Line 7: the id" in text(staff.post(url))
    assert not TaskSet.objects.exists()


def test_adding_to_a_private_set_leaves_it_private(staff, task_set):
    TaskSet.objects.update(public=False, credit="Ours")
    url = send(staff, [{"text": passage(70)}], name="harbours")
    assert "which is now private" in text(staff.get(url))
    staff.post(url)
    assert TaskSet.objects.filter(public=False, credit="Ours").exists()


@pytest.mark.parametrize(("first", "then"), [("public", "private"), ("private", "public")])
def test_the_import_follows_the_choice_made_in_the_preview(staff, first, then):
    staff.post(send(staff, access=first), {"name": "mine", "access": then})
    assert TaskSet.objects.get().public == (then == "public")


def test_previewing_again_keeps_the_choices_and_imports_nothing(staff):
    choices = {"name": "other", "access": "public", "preview": ""}
    form = staff.post(send(staff), choices, follow=True).context["form"]
    assert (form["name"].value(), form["access"].value()) == ("other", "public")
    assert not TaskSet.objects.exists()


def test_a_large_upload_is_refused_unread(admin):
    strict = Client(enforce_csrf_checks=True)
    strict.force_login(admin)
    response = strict.post(URL, {}, CONTENT_LENGTH=str(2 * uploads.MAX_BYTES))
    assert (response.status_code, response.wsgi_request._read_started) == (413, False)
    assert "over the limit of 250 MB" in response.text
    assert strict.post(URL, {"name": "forged"}).status_code == 403


def test_an_unknown_format_is_not_kept(staff, kept):
    response = staff.post(URL, {"file": SimpleUploadedFile("a.pdf", b"%PDF"), "name": "x"})
    assert "must end with one of" in response.text
    assert kept() == []


def test_an_upload_is_its_senders_alone_and_does_not_last(staff, client, kept):
    url = send(staff)
    client.force_login(User.objects.create(username="other", is_staff=True))
    assert client.get(url).url == "/manage/tasks/"
    os.utime(kept()[0].parent, (0, 0))
    staff.get("/manage/")
    assert kept() == []
    staff.post(send(staff).partition("?")[0] + "discard/")
    assert kept() == []


def test_a_refused_file_is_not_said_to_lack_its_columns(staff):
    said = text(staff.get(send(staff, [{"source": "a.pdf", "context": "A.", "question": "Q?"}])))
    assert "could each be the text column" in said and "none found" not in said


def test_a_passage_is_shown_in_the_direction_of_its_script(staff):
    page = staff.get(send(staff, [{"text": "الجسر قديم.", "question": "ما هو؟"}])).text
    assert 'dir="auto">الجسر' in page and 'dir="auto">ما' in page
