import ssl
from datetime import UTC, datetime, timedelta
from functools import partial
from ipaddress import ip_address

import aiohttp
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives import serialization as pem
from cryptography.hazmat.primitives.asymmetric import ec

from roster.protocols import guard
from tests.support.calling import ask_all, caller_for
from tests.support.mock_endpoint import MockEndpoint


@pytest.fixture
def certificate(tmp_path):
    """A file with a throwaway key and its self-signed certificate for 127.0.0.1."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name, day = x509.Name.from_rfc4514_string("CN=test"), timedelta(days=1)
    hosts = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    signed = builder.add_extension(hosts, critical=False).sign(key, hashes.SHA256())
    secret = key.private_bytes(pem.Encoding.PEM, pem.PrivateFormat.PKCS8, pem.NoEncryption())
    path = tmp_path / "server.pem"
    path.write_bytes(secret + signed.public_bytes(pem.Encoding.PEM))
    return path


@pytest.fixture
def server(certificate):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate)
    with MockEndpoint(lambda body: "Yes.", tls=tls) as mock:
        yield mock


@pytest.fixture
def vouched(certificate, monkeypatch):
    trust = ssl.create_default_context(cafile=certificate)
    monkeypatch.setattr(aiohttp, "TCPConnector", partial(aiohttp.TCPConnector, ssl=trust))


def test_a_strangers_call_goes_over_tls_on_the_guarded_socket(server, vouched, monkeypatch):
    monkeypatch.setattr(guard, "is_public", lambda address: address == "127.0.0.1")
    assert ask_all(caller_for(server, trusted=False), "task")[0].text == "Yes."


def test_an_unknown_certificate_is_refused_even_for_the_operator(server):
    [stalled] = ask_all(caller_for(server), "task")
    assert "certificate is not valid" in str(stalled) and not server.requests


def test_a_certificate_for_another_host_is_refused(server, vouched):
    [stalled] = ask_all(caller_for(server, url=f"https://localhost:{server.port}/v1"), "task")
    assert "certificate is not valid" in str(stalled) and not server.requests


def test_a_plain_server_behind_an_https_url_is_explained():
    with MockEndpoint(lambda body: "Yes.") as mock:
        [stalled] = ask_all(caller_for(mock, url=mock.url.replace("http", "https")), "task")
    assert "Does the server speak HTTPS?" in str(stalled)
