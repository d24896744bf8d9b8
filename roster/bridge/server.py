"""The bridge's HTTP server. Each task gets a key of its own, which routes calls to its meter."""

import asyncio
import secrets
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field

from aiohttp import web

from roster.bridge import chat_api, responses_api
from roster.errors import Refused
from roster.protocols.wire import parsed
from roster.strategies.seat import Ask

MAX_REQUEST_BYTES = 16 * 2**20
_APIS = {"/v1/chat/completions": chat_api, "/v1/responses": responses_api}


@dataclass(frozen=True, slots=True)
class Model:
    """What an OpenAI client needs to call the agent's model. The key lasts for one task."""

    name: str
    base_url: str
    api_key: str = field(repr=False)


class Bridge:
    """One server is shared by all that an event loop plays, and closes when nothing uses it."""

    def __init__(self) -> None:
        self._socket = socket.create_server(("127.0.0.1", 0), backlog=1024)
        self._url = f"http://127.0.0.1:{self._socket.getsockname()[1]}/v1"
        self._tasks: dict[str, tuple[str, Ask]] = {}
        self._users = 0
        app = web.Application(client_max_size=MAX_REQUEST_BYTES)
        app.router.add_route("*", "/{path:.*}", self._handle)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        self._started = asyncio.ensure_future(self._start())

    @classmethod
    @asynccontextmanager
    async def shared(cls) -> AsyncIterator["Bridge"]:
        loop = asyncio.get_running_loop()
        bridge = _bridges[loop] = _bridges.get(loop) or cls()
        bridge._users += 1
        try:
            await asyncio.shield(bridge._started)
            yield bridge
        finally:
            bridge._users -= 1
            if not bridge._users:
                del _bridges[loop]
                await bridge._runner.cleanup()

    @contextmanager
    def model(self, name: str, ask: Ask) -> Iterator[Model]:
        key = f"sk-task-{secrets.token_urlsafe(24)}"
        self._tasks[key] = name, ask
        try:
            yield Model(name, self._url, key)
        finally:
            del self._tasks[key]

    async def _start(self) -> None:
        await self._runner.setup()
        await web.SockSite(self._runner, self._socket, backlog=1024).start()

    async def _handle(self, request: web.Request) -> web.Response:
        key = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if key not in self._tasks:
            return _error(401, "Use model.api_key, which is valid only until its task ends.")
        name, ask = self._tasks[key]
        if request.path == "/v1/models":
            return web.json_response({"object": "list", "data": [{"id": name, "object": "model"}]})
        if request.method != "POST" or not (api := _APIS.get(request.path)):
            return _error(404, f"The bridge serves only POST {' and '.join(_APIS)}.")
        if not isinstance(body := parsed((await request.read()).decode(errors="replace")), dict):
            return _error(400, "The body must be a JSON object.")
        try:
            reply = await ask(api.read(body))
        except Refused as error:
            return _error(400, str(error))
        if reply.failure and not reply.choices:
            return _error(400, reply.failure)
        whole = api.write(reply, body)
        if body.get("stream"):
            return web.Response(
                text="".join(api.events(whole, body)), content_type="text/event-stream"
            )
        return web.json_response(whole)


_bridges: dict[asyncio.AbstractEventLoop, Bridge] = {}


def _error(status: int, message: str) -> web.Response:
    """Refuse with a status that clients do not retry, since our own client already has."""
    error = {"message": message, "type": "invalid_request_error"}
    return web.json_response({"error": error}, status=status)
