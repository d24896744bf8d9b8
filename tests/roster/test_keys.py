import pytest
from django.core.management import CommandError

from roster import keys
from roster.models import Endpoint
from tests.support.playing import run

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def ring(settings, tmp_path, monkeypatch):
    monkeypatch.delenv("MASHQ_SEALING_KEYS", raising=False)
    settings.HOME = tmp_path
    path = tmp_path / "sealing-keys"
    path.write_text("first\n")
    Endpoint.objects.bulk_create(Endpoint(sealed_key=keys.seal(key)) for key in ("a", "b", ""))
    return path


def opened():
    return [keys.unseal(endpoint.sealed_key) for endpoint in Endpoint.objects.order_by("id")]


def test_after_a_rotation_the_new_secret_alone_opens_every_key(ring):
    in_flight = keys.seal("c")
    assert "new secret: 2" in run("rotate_keys")
    assert keys.unseal(in_flight) == "c"
    assert ring.stat().st_mode & 0o077 == 0
    ring.write_text(ring.read_text().replace("first", ""))
    assert opened() == ["a", "b", ""]


def test_a_rotation_that_dies_loses_nothing_and_the_next_drops_old_secrets(ring, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(keys, "_reseal", lambda: 1 / 0)
        for _ in range(2):
            with pytest.raises(ZeroDivisionError):
                keys.rotate()
    assert opened() == ["a", "b", ""]
    keys.rotate()
    assert opened() == ["a", "b", ""]
    assert "first" not in ring.read_text().split()


def test_a_key_that_nothing_opens_is_reported_and_no_secret_is_dropped(ring):
    ring.write_text("wrong\nalso-wrong\n")
    with pytest.raises(CommandError, match="No secret opens 2 of the 2 keys"):
        run("rotate_keys")
    assert ring.read_text().split()[1:] == ["wrong", "also-wrong"]


def test_secrets_from_the_environment_are_used_as_given(ring, settings, monkeypatch):
    monkeypatch.setenv("MASHQ_SEALING_KEYS", "second first")
    settings.SEALING_KEYS = ["second", "first"]
    run("rotate_keys")
    settings.SEALING_KEYS = ["second"]
    assert (opened(), ring.read_text()) == (["a", "b", ""], "first\n")
