"""HTTP for every protocol: guarded addresses, capped bodies, no redirects, proxies or cookies."""

import json
import os
from collections.abc import Mapping

import aiohttp

from roster.calls import Target
from roster.protocols import guard
from roster.protocols.wire import Fault, FaultKind, Response

MAX_BODY = 2 * 2**20
"""Bytes, after decompression."""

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
        self._sessions: dict[bool, aiohttp.ClientSession] = {}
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
                return Response(got.status, got.headers, await _read(got))
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError) as error:
            raise _fault(error) from None

    def _check(self, url: str) -> aiohttp.ClientSession:
        """Each URL is judged by itself: one allowed host does not open the way to others."""
        target = self._target
        guarded = not (target.trusted or guard.is_allowed(url, target.allowed_hosts))
        if guarded:
            try:
                guard.check_url(url)
            except ValueError as error:
                raise Fault(FaultKind.OWNER, str(error)) from None
        if guarded not in self._sessions:
            self._sessions[guarded] = _session(guarded)
        # Only the latest is kept, because an A2A agent can name any number of URLs.
        self._checked = {url: self._sessions[guarded]}
        return self._sessions[guarded]


def _session(guarded: bool) -> aiohttp.ClientSession:
    connector = aiohttp.TCPConnector(
        limit=0,
        keepalive_timeout=_IDLE_SECONDS,
        socket_factory=guard.open_public_socket if guarded else None,
    )
    return aiohttp.ClientSession(
        connector=connector,
        headers=_HEADERS,
        cookie_jar=aiohttp.DummyCookieJar(),
        timeout=aiohttp.ClientTimeout(total=None, sock_connect=_CONNECT_SECONDS),
        trust_env=False,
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
    """In our own words, because aiohttp's quote pieces of the reply and resolved addresses."""
    match error:
        case aiohttp.ClientConnectorDNSError():
            return "The host name could not be looked up."
        case aiohttp.ClientConnectorCertificateError():
            return "The server's TLS certificate is not valid."
        case aiohttp.ClientSSLError():
            return "The TLS handshake failed. Does the server speak HTTPS?"
        case aiohttp.ConnectionTimeoutError():
            return f"Could not connect within {_CONNECT_SECONDS} s."
        case aiohttp.ClientConnectorError():
            return f"Could not connect: {os.strerror(error.errno) if error.errno else 'no route'}."
        case aiohttp.ClientConnectionError() | OSError():
            return "The connection was lost."
    return "The reply was cut short or was not valid HTTP."
