"""Hosted services whose prices are listed, and whose token counts we believe."""

import re
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import urlsplit


@dataclass(frozen=True, slots=True)
class Provider:
    slug: str
    """The provider's id in the price list."""
    name: str
    url: str
    """The base URL that a form offers. It is empty if each customer or region has its own."""
    protocol: str = "openai"
    other_hosts: str = ""
    """A regular expression for the provider's hosts besides that of `url`."""
    metered: bool = True
    """Whether only the provider's own code answers at these hosts."""


_REGION = r"[a-z]{2}(-[a-z]+)+-\d+"
AZURE = Provider(
    "azure",
    "Azure",
    "",
    other_hosts=r"[\w-]+\.(openai|cognitiveservices|services\.ai)\.azure\.com",
    metered=False,  # each host is a customer's resource, which can also serve the customer's code
)
BEDROCK = Provider(
    "aws",
    "Amazon Bedrock",
    "",
    other_hosts=rf"bedrock-runtime\.{_REGION}\.amazonaws\.com|bedrock-mantle\.{_REGION}\.api\.aws",
)
PROVIDERS = [
    Provider(
        "openai", "OpenAI", "https://api.openai.com/v1", other_hosts=r"[a-z]{2}\.api\.openai\.com"
    ),
    Provider("anthropic", "Anthropic", "https://api.anthropic.com/v1", "anthropic"),
    Provider("google", "Google Gemini", "https://generativelanguage.googleapis.com/v1beta/openai"),
    Provider("openrouter", "OpenRouter", "https://openrouter.ai/api/v1"),
    Provider(
        "mistral", "Mistral", "https://api.mistral.ai/v1", other_hosts=r"api\.(eu|us)\.mistral\.ai"
    ),
    Provider("deepseek", "DeepSeek", "https://api.deepseek.com/v1"),
    Provider("x-ai", "xAI", "https://api.x.ai/v1"),
    Provider("groq", "Groq", "https://api.groq.com/openai/v1"),
    Provider(
        "together",
        "Together AI",
        "https://api.together.ai/v1",
        other_hosts=r"api\.together\.xyz|api-inference\.together\.ai",
    ),
    Provider("fireworks", "Fireworks AI", "https://api.fireworks.ai/inference/v1"),
    Provider("cerebras", "Cerebras", "https://api.cerebras.ai/v1"),
]
"""The providers with one address for everyone, which a form can offer."""


@lru_cache(maxsize=1024)
def provider_of(url: str) -> Provider | None:
    """Return the provider at an HTTPS URL. Its host must match whole, on the usual port."""
    if found := re.match(r"https://([a-z0-9.-]+?)\.?(:443)?([/?#]|$)", url.lower()):
        for provider in (*PROVIDERS, AZURE, BEDROCK):
            host = found[1]
            if host == urlsplit(provider.url).netloc or re.fullmatch(provider.other_hosts, host):
                return provider
    return None


def is_known_provider(url: str) -> bool:
    """Return whether a URL is a provider's own, so that no submitter controls its replies."""
    provider = provider_of(url)
    return provider is not None and provider.metered
