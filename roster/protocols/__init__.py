"""The one guarded, metered way to call an endpoint. Start at `client.Caller`."""

from roster.calls import Prompt
from roster.protocols.turns import lone_turn

LABELS = {
    "openai": "OpenAI-compatible (Chat Completions)",
    "anthropic": "Anthropic (Messages)",
    "a2a": "A2A agent",
    "mashq": "MAS-HQ turn protocol",
    "local": "A model on this machine",
}
PROTOCOLS = tuple(LABELS)


def needs_model(protocol: str) -> bool:
    """An agent chooses its own model; a model server must be told which to use."""
    return protocol not in ("a2a", "mashq")


def sample_prompt(protocol: str, text: str) -> Prompt:
    """A question outside any run. In every protocol its answer is the reply's `text`."""
    return Prompt(text, turn=lone_turn(text).model_dump() if protocol == "mashq" else None)
