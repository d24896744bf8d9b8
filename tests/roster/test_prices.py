from datetime import UTC, datetime

import pytest
from genai_prices.data import providers

from roster import prices
from roster.calls import Reply, Usage
from roster.prices import Price, Tariff, listed_price
from roster.protocols.providers import AZURE, BEDROCK, PROVIDERS, is_known_provider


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
    assert {each.slug for each in (*PROVIDERS, AZURE, BEDROCK)} <= {each.id for each in providers}


@pytest.mark.parametrize(
    ("host", "model", "metered"),
    [
        ("api.together.ai", "openai/gpt-oss-120b", True),
        ("api.together.xyz", "openai/gpt-oss-120b", True),
        ("api-inference.together.ai", "openai/gpt-oss-120b", True),
        ("eu.api.openai.com", "gpt-4o-mini", True),
        ("api.eu.mistral.ai", "mistral-small-latest", True),
        ("bedrock-runtime.us-east-1.amazonaws.com", "openai.gpt-oss-120b-1:0", True),
        ("bedrock-mantle.us-east-1.api.aws", "google.gemma-3-12b-it", True),
        ("mine.openai.azure.com", "gpt-4o-mini", False),
        ("mine.services.ai.azure.com", "phi-4", False),
    ],
)
def test_a_providers_other_hosts_are_priced_and_metered_if_its_own(host, model, metered):
    assert listed_price(f"https://{host}/v1", model).output > 0
    assert is_known_provider(f"https://{host}/v1") == metered


@pytest.mark.parametrize("host", ["bedrock-runtime.s3-us-west-2.amazonaws.com", "a.azure-api.net"])
def test_a_host_that_a_customer_can_fill_is_no_provider(host):
    assert not is_known_provider(f"https://{host}/v1")


def test_each_call_is_priced_at_its_hour_unless_it_was_billed(monkeypatch):
    hours = iter([2, 12])

    class Clock(datetime):
        @classmethod
        def now(cls, tz):
            return datetime(2027, 1, 5, next(hours), tzinfo=UTC)

    monkeypatch.setattr(prices, "datetime", Clock)
    tariff = Tariff("https://api.deepseek.com/v1", "deepseek-v4-pro")
    reply = Reply("Yes.", Usage(1000, 100), 1)
    assert tariff.dollars(reply) > tariff.dollars(reply) > 0
    assert tariff.dollars(Reply("Yes.", Usage(1000, 100), 1, billed_usd=0.0)) == 0
