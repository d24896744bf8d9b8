import gzip

import pytest
from django.templatetags.static import static

# Closing a response makes Django check its connections.
pytestmark = pytest.mark.django_db
PLOTLY = "plotly/plotly.min.js"


def test_a_file_is_compressed_for_those_who_accept_that(client):
    plain = client.get(static(PLOTLY))
    packed = client.get(static(PLOTLY), headers={"Accept-Encoding": "gzip, br"})
    body = b"".join(packed.streaming_content)
    assert "Content-Encoding" not in plain
    assert (packed["Content-Encoding"], packed["Vary"]) == ("gzip", "Accept-Encoding")
    assert gzip.decompress(body) == b"".join(plain.streaming_content)
    assert int(packed["Content-Length"]) == len(body) < int(plain["Content-Length"]) / 3


def test_only_the_current_version_is_cached_for_good(client):
    current = client.get(static("site.css"))
    assert "immutable" in current["Cache-Control"]
    assert client.get("/static/site.css?v=old")["Cache-Control"] == "max-age=60, public"
    assert static("site.css").partition("?")[2] != static("charts.js").partition("?")[2]
