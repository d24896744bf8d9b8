import select
import socket
import socketserver
import ssl
import sys
import threading
from contextlib import suppress

import pytest

from roster.protocols import guard, transport
from tests.support.calling import KEY, ask_all, caller_for
from tests.support.certificates import write_certificate
from tests.support.mock_endpoint import MockEndpoint


@pytest.fixture
def certificate(tmp_path):
    return write_certificate(tmp_path / "server.pem")


@pytest.fixture
def server(certificate):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate)
    with MockEndpoint(lambda body: "Yes.", tls=tls) as mock:
        yield mock


@pytest.fixture
def vouched(certificate, monkeypatch):
    """The certificate is trusted as a company's root would be."""
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))


@pytest.fixture
def proxy(server, monkeypatch):
    """A proxy that sends every tunnel to `server`, and lists the heads of the requests."""
    with Proxy(server.port) as proxy:
        for name in ("https_proxy", "no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("HTTPS_PROXY", f"http://me:secret@127.0.0.1:{proxy.port}")
        yield proxy


class Proxy(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, upstream):
        super().__init__(("127.0.0.1", 0), Tunnel)
        self.port, self.upstream, self.heads, self.status = (
            self.server_address[1],
            upstream,
            [],
            200,
        )
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Tunnel(socketserver.StreamRequestHandler):
    def handle(self):
        self.server.heads.append(b"".join(iter(self.rfile.readline, b"\r\n")).decode())
        self.wfile.write(f"HTTP/1.1 {self.server.status} Said\r\n\r\n".encode())
        with (
            socket.create_connection(("127.0.0.1", self.server.upstream)) as far,
            suppress(OSError),
        ):
            other = {self.request: far, far: self.request}
            while True:
                [ready, *_], _, _ = select.select(list(other), [], [])
                if not (data := ready.recv(65536)):
                    return
                other[ready].sendall(data)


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


def test_the_operators_endpoint_is_called_through_the_proxy(server, vouched, proxy):
    assert ask_all(caller_for(server), "task")[0].text == "Yes."
    [head] = proxy.heads
    assert head.startswith(f"CONNECT 127.0.0.1:{server.port} ") and "Authorization: Basic" in head
    assert KEY not in head and "Proxy-Authorization" not in server.headers[0]


def test_no_proxy_is_honoured(server, vouched, proxy, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    assert ask_all(caller_for(server), "task")[0].text == "Yes." and not proxy.heads


@pytest.mark.parametrize("known", [True, False])
def test_a_strangers_call_uses_the_proxy_only_for_a_known_provider(
    server, vouched, proxy, monkeypatch, known
):
    monkeypatch.setattr(guard, "check_url", lambda url: None)
    monkeypatch.setattr(transport, "is_known_provider", lambda url: known)
    [outcome] = ask_all(caller_for(server, trusted=False), "task")
    assert len(proxy.heads) == len(server.requests) == known
    assert known or str(outcome) == guard.NOT_PUBLIC


def test_a_proxy_that_refuses_is_named_without_its_password(server, vouched, proxy):
    proxy.status = 407
    [stalled] = ask_all(caller_for(server), "task")
    assert "proxy in HTTPS_PROXY refused" in str(stalled) and "secret" not in str(stalled)


def test_the_systems_own_verifier_is_used_elsewhere_than_on_linux(server, vouched, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "darwin")
        caller = caller_for(server)
    assert ask_all(caller, "task")[0].text == "Yes."
