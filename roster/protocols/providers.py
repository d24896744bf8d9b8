"""Hosted services whose token counts we believe."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Provider:
    slug: str
    """Its id in the price list too."""
    name: str
    url: str
    protocol: str = "openai"


PROVIDERS = [
    Provider("openai", "OpenAI", "https://api.openai.com/v1"),
    Provider("anthropic", "Anthropic", "https://api.anthropic.com/v1", "anthropic"),
    Provider("google", "Google Gemini", "https://generativelanguage.googleapis.com/v1beta/openai"),
    Provider("openrouter", "OpenRouter", "https://openrouter.ai/api/v1"),
    Provider("mistral", "Mistral", "https://api.mistral.ai/v1"),
    Provider("deepseek", "DeepSeek", "https://api.deepseek.com/v1"),
    Provider("x-ai", "xAI", "https://api.x.ai/v1"),
    Provider("groq", "Groq", "https://api.groq.com/openai/v1"),
    Provider("together", "Together AI", "https://api.together.xyz/v1"),
    Provider("fireworks", "Fireworks AI", "https://api.fireworks.ai/inference/v1"),
    Provider("cerebras", "Cerebras", "https://api.cerebras.ai/v1"),
]
