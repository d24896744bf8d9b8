"""HTTP for every protocol: guarded addresses, capped bodies, no redirects or cookies."""

import json
import os
import ssl
import sys
from collections.abc import Mapping
from functools import cache
from urllib.request import getproxies, proxy_bypass

import aiohttp
import truststore

from roster.calls import Target
from roster.protocols import guard
from roster.protocols.providers import is_known_provider
from roster.protocols.urls import split_url
from roster.protocols.wire import Fault, FaultKind, Response

MAX_BODY = 2 * 2**20
"""The most bytes in a reply, after decompression."""

_CONNECT_SECONDS = 5
# Under the 5 s after which common servers hang up, so that we never write to a closing socket.
_IDLE_SECONDS = 4
_HEADERS = {
    "Accept": "application/json",
    "Content-Type": "application/json",
    "User-Agent": "mashq-arena",
}


class Transport:
    """Connections on behalf of one target. The deadline is the caller's to set."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._sessions: dict[tuple[bool, str | None], aiohttp.ClientSession] = {}
        # It is slow to load, which must not fall in an agent's seconds.
        self._tls = _tls_context(os.environ.get("SSL_CERT_FILE"))
        self._checked: dict[str, aiohttp.ClientSession] = {}

    async def post(self, url: str, headers: Mapping[str, str], body: object) -> Response:
        return await self._request("POST", url, headers, json.dumps(body).encode())

    async def get(self, url: str, headers: Mapping[str, str]) -> Response:
        return await self._request("GET", url, headers, None)

    async def close(self) -> None:
        self._checked.clear()
        while self._sessions:
            await self._sessions.popitem()[1].close()

    async def _request(
        self, method: str, url: str, headers: Mapping[str, str], data: bytes | None
    ) -> Response:
        session = self._checked.get(url) or self._check(url)
        try:
            async with session.request(
                method, url, data=data, headers=headers, allow_redirects=False
            ) as got:
                return Response(got.status, got.headers, await _read(got), got.url.path)
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError) as error:
            raise _fault(error) from None

    def _check(self, url: str) -> aiohttp.ClientSession:
        """Judge each URL by itself, so that one allowed host does not open the way to others."""
        target = self._target
        guarded = not (target.trusted or guard.is_allowed(url, target.allowed_hosts))
        if guarded:
            try:
                guard.check_url(url)
            except ValueError as error:
                raise Fault(FaultKind.OWNER, str(error)) from None
        # A proxy looks names up itself, out of the guard's sight, so it gets no stranger's host.
        proxy = _proxy_for(url) if target.trusted or is_known_provider(url) else None
        route = guarded and not proxy, proxy
        if route not in self._sessions:
            self._sessions[route] = _session(*route, self._tls)
        # Only the latest is kept, because an A2A agent can name any number of URLs.
        self._checked = {url: self._sessions[route]}
        return self._sessions[route]


def _proxy_for(url: str) -> str | None:
    """Return the proxy of HTTPS_PROXY and NO_PROXY. Plain HTTP is for servers close at hand."""
    parts, proxy = split_url(url), getproxies().get("https")
    if not proxy or parts.scheme != "https" or proxy_bypass(parts.netloc):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


@cache
def _tls_context(extra_certificates: str | None) -> ssl.SSLContext:
    """Trust what the operating system trusts, and the file that SSL_CERT_FILE names."""
    # On Linux, OpenSSL reads the system's store itself; truststore would for each connection.
    kind = ssl.SSLContext if sys.platform == "linux" else truststore.SSLContext
    context = kind(ssl.PROTOCOL_TLS_CLIENT)
    context.load_default_certs()
    return context


def _session(guarded: bool, proxy: str | None, tls: ssl.SSLContext) -> aiohttp.ClientSession:
    connector = aiohttp.TCPConnector(
        limit=0,
        ssl=tls,
        keepalive_timeout=_IDLE_SECONDS,
        socket_factory=guard.open_public_socket if guarded else None,
    )
    return aiohttp.ClientSession(
        connector=connector,
        headers=_HEADERS,
        cookie_jar=aiohttp.DummyCookieJar(),
        timeout=aiohttp.ClientTimeout(total=None, sock_connect=_CONNECT_SECONDS),
        proxy=proxy,
        trust_env=False,  # which would also send passwords from .netrc
    )


async def _read(response: aiohttp.ClientResponse) -> str:
    body = bytearray()
    while chunk := await response.content.readany():
        body += chunk
        if len(body) > MAX_BODY:
            response.close()
            raise Fault(FaultKind.TRANSIENT, f"The reply was over {MAX_BODY // 2**20} MB.")
    return body.decode(errors="replace").removeprefix("\ufeff")


def _fault(error: Exception) -> Fault:
    if isinstance(getattr(error, "os_error", None), guard.AddressRefused):
        return Fault(FaultKind.OWNER, guard.NOT_PUBLIC)
    if isinstance(error, aiohttp.InvalidURL):
        return Fault(FaultKind.OWNER, "The URL is not valid.")
    return Fault(FaultKind.TRANSIENT, _describe(error))


def _describe(error: Exception) -> str:
    """Describe an error in our own words, since aiohttp's quote replies and addresses."""
    match error:
        case aiohttp.ClientHttpProxyError():
            return f"The proxy in HTTPS_PROXY refused the connection, with HTTP {error.status}."
        case aiohttp.ClientProxyConnectionError():
            return "Could not connect to the proxy in HTTPS_PROXY."
        case aiohttp.ClientConnectorDNSError():
            return "The host name could not be looked up."
        case aiohttp.ClientConnectorCertificateError():
            return "The server's TLS certificate is not valid, or its issuer is not trusted."
        case aiohttp.ClientSSLError():
            return "The TLS handshake failed. Does the server speak HTTPS?"
        case aiohttp.ConnectionTimeoutError():
            return f"Could not connect within {_CONNECT_SECONDS} s."
        case aiohttp.ClientConnectorError():
            return f"Could not connect: {os.strerror(error.errno) if error.errno else 'no route'}."
        case aiohttp.ClientConnectionError() | OSError():
            return "The connection was lost."
    return "The reply was cut short or was not valid HTTP."
