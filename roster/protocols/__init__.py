"""The one guarded, metered way to call an endpoint. Start at `client.Caller`."""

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
