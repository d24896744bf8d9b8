import pytest
from genai_prices.data import providers

from roster.calls import Usage
from roster.prices import Price, listed_price
from roster.protocols.urls import PROVIDERS


def test_cached_tokens_cost_their_own_price_or_else_the_input_price():
    usage = Usage(input=1000, output=100, cache_read=600, cache_write=100)
    assert Price(2, 10, 0.5, 4).dollars(usage) == pytest.approx(0.0023)
    assert Price(2, 10).dollars(usage) == pytest.approx(0.003)


def test_flat_and_tiered_prices_are_listed():
    flat = listed_price("https://api.openai.com/v1", "gpt-4o-mini")
    tiered = listed_price("https://generativelanguage.googleapis.com", "models/gemini-2.5-pro")
    assert 0 < flat.cache_read < flat.input < flat.output < tiered.output


def test_unknown_hosts_and_models_have_no_price():
    assert listed_price("https://api.openai.com.x.example/v1", "gpt-4o-mini") is None
    assert listed_price("https://api.openai.com/v1", "unheard-of") is None
    assert listed_price("", "SmolLM2-135M") is None


def test_every_provider_is_in_the_price_list():
    assert {each.slug for each in PROVIDERS} <= {each.id for each in providers}
