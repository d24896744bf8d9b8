"""The one guarded, metered way to call an endpoint. Start at `client.Caller`."""

PROTOCOLS = ("openai", "local")
