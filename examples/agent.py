"""A MAS-HQ agent around any OpenAI-compatible model. It redrafts until a draft scores 0.8.

MODEL_URL=http://127.0.0.1:8080/v1 MODEL=small-1 python agent.py
Optional: MODEL_KEY for the model, AGENT_KEY to require of callers, PORT (9000).
"""

import json
from hmac import compare_digest
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from os import environ as env
from typing import Any
from urllib.request import Request, urlopen


def play(turn: dict[str, Any]) -> dict[str, Any]:
    prompt = turn["task"]["prompt"]
    for draft in turn["drafts"][-1:]:
        flaw = draft["reason"] or " ".join(draft["unsupported"]) or "It scored poorly."
        prompt = f"An earlier try failed: {draft['text']}\nWhat was wrong: {flaw}\n\n{prompt}"
    body = {"model": env["MODEL"], "messages": [{"role": "user", "content": prompt}]}
    data = json.dumps(body | {"max_tokens": 300}).encode()
    auth = {"Authorization": f"Bearer {env.get('MODEL_KEY', 'none')}"}
    request = Request(f"{env['MODEL_URL']}/chat/completions", data, auth)
    request.add_header("Content-Type", "application/json")
    with urlopen(request, timeout=100) as response:
        reply = json.load(response)
    used = reply.get("usage") or {"prompt_tokens": 0, "completion_tokens": 0}
    usage = {"input_tokens": used["prompt_tokens"], "output_tokens": used["completion_tokens"]}
    move = {"text": reply["choices"][0]["message"]["content"], "usage": usage}
    if "score" not in turn["actions"] or not move["text"]:
        return move
    return move | {"action": "score", "accept": 0.8 if turn["scores_left"] > 1 else 0}


class Agent(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        turn = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        key, given = env.get("AGENT_KEY"), self.headers.get("Authorization", "")
        if key and not compare_digest(given.encode(), f"Bearer {key}".encode()):
            return self.send_json(401, {"error": {"message": "Wrong key."}})
        try:
            return self.send_json(200, play(turn))
        except OSError as error:
            return self.send_json(502, {"error": {"message": f"The model failed: {error}"}})

    def send_json(self, status: int, body: object) -> None:
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", int(env.get("PORT", 9000))), Agent).serve_forever()
