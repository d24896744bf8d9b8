"""A server on loopback, for tests. It is OpenAI-compatible unless given another path.

with MockEndpoint(lambda body: "An answer.") as mock:
    ...  # call mock.url
"""

import asyncio
import inspect
import json
import threading

from aiohttp import web

COUNTED = object()


def completion(text, usage=COUNTED, *, finish_reason="stop", model="mock", **message):
    """A successful response. `usage` is (input, output), a dict sent as it is, or None for none."""
    if usage is COUNTED:
        usage = (100, _tokens_in(text or ""))
    if isinstance(usage, tuple):
        names = ("prompt_tokens", "completion_tokens", "total_tokens")
        usage = dict(zip(names, (*usage, sum(usage)), strict=True))
    message = {"role": "assistant", "content": text, **message}
    choice = {"index": 0, "message": message, "finish_reason": finish_reason}
    body = {"id": "mock", "object": "chat.completion", "model": model, "choices": [choice]}
    response = web.json_response(body if usage is None else body | {"usage": usage})
    response.reported_tokens = _total(usage or {})
    return response


def response(text, **fields):
    """A reply of OpenAI's Responses API."""
    content = [{"type": "output_text", "text": text, "annotations": []}]
    output = [{"type": "reasoning", "summary": []}, {"type": "message", "content": content}]
    usage = {
        "input_tokens": 100,
        "output_tokens": 30,
        "input_tokens_details": {"cached_tokens": 40},
    }
    body = {"object": "response", "status": "completed", "output": output, "usage": usage}
    return web.json_response(body | fields)


def error(status, message="Something went wrong.", *, headers=None, **fields):
    body = {"error": {"message": message, **fields}}
    return web.json_response(body, status=status, headers=headers)


def move(text=None, **fields):
    """A `mashq` agent's response."""
    return web.json_response({"text": text, **fields})


def prompt_of(body):
    if "task" in body:
        return body["task"]["prompt"]
    return body["messages"][-1]["content"]


class MockEndpoint:
    """`respond(body)`, sync or async, returns an answer's text or an aiohttp response.

    It runs on the server's one thread, so to be slow it should await `asyncio.sleep`.
    `pages` maps paths to the JSON that a GET returns, and `tls` is a server's SSL context.
    """

    def __init__(self, respond, *, port=0, path="/v1/chat/completions", tls=None):
        self.respond = respond
        self.port = port
        self.requests = []
        self.headers = []
        self.paths = []
        self.pages = {}
        self.fetched = []
        self.tokens = 0
        self.most_in_flight = 0
        self._in_flight = 0
        self._path = path
        self._tls = tls

    @property
    def origin(self):
        return f"{'https' if self._tls else 'http'}://127.0.0.1:{self.port}"

    @property
    def url(self):
        return f"{self.origin}/v1"

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._run(self._start())
        return self

    def __exit__(self, *_):
        self._run(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _run(self, coroutine):
        asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    async def _start(self):
        app = web.Application(client_max_size=2**24)
        app.router.add_post(self._path, self._handle)
        app.router.add_get("/{page:.*}", self._page)
        self._runner = web.AppRunner(
            app, access_log=None, handler_cancellation=True, shutdown_timeout=0.05
        )
        await self._runner.setup()
        options = {"backlog": 1024, "ssl_context": self._tls}
        await web.TCPSite(self._runner, "127.0.0.1", self.port, **options).start()
        self.port = self._runner.addresses[0][1]

    async def _page(self, request):
        self.fetched.append(request.path)
        page = self.pages.get(request.path)
        return error(404) if page is None else web.json_response(page)

    async def _handle(self, request):
        body = json.loads(await request.read())
        self.requests.append(body)
        self.paths.append(request.path)
        self.headers.append(request.headers.copy())
        self._in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self._in_flight)
        try:
            response = self.respond(body)
            if inspect.isawaitable(response):
                response = await response
        finally:
            self._in_flight -= 1
        if isinstance(response, str):
            sent = "".join(message["content"] for message in body["messages"])
            usage = (_tokens_in(sent), _tokens_in(response))
            response = completion(response, usage, model=body["model"])
        self.tokens += getattr(response, "reported_tokens", 0)
        return response


def _tokens_in(text):
    return len(text) // 4 + 1


def _total(usage):
    parts = [usage.get("prompt_tokens"), usage.get("completion_tokens")]
    total = usage.get("total_tokens")
    return total if isinstance(total, int) else sum(n for n in parts if isinstance(n, int))
