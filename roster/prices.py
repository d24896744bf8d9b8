"""What tokens cost in dollars. An unknown price is None, never 0."""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from roster.calls import Reply, Usage
from roster.protocols.providers import provider_of

TYPICAL_CALL = Usage(input=600, output=150)


@dataclass(frozen=True, slots=True)
class Price:
    """Dollars per million tokens. Cached tokens with no price of their own cost as input."""

    input: float
    output: float
    cache_read: float | None = None
    cache_write: float | None = None

    def dollars(self, usage: Usage) -> float:
        fresh = max(0, usage.input - usage.cache_read - usage.cache_write)
        read = self.input if self.cache_read is None else self.cache_read
        write = self.input if self.cache_write is None else self.cache_write
        cached = usage.cache_read * read + usage.cache_write * write
        return (fresh * self.input + cached + usage.output * self.output) / 1e6


@dataclass(frozen=True, slots=True)
class Tariff:
    """How an endpoint's calls are priced. A listed price can change with the hour."""

    url: str
    model: str
    stated: Price | None = None

    def now(self) -> Price | None:
        return self.stated or listed_price(self.url, self.model)

    def dollars(self, reply: Reply) -> float | None:
        """Return what a call that has just ended cost: as billed, or else at the current price."""
        if reply.billed_usd is not None:
            return reply.billed_usd
        price = self.now()
        return price.dollars(reply.usage) if price else None


def listed_price(url: str, model: str, when: datetime | None = None) -> Price | None:
    """Return a provider's price for a model, now or at `when`, for prompts of ordinary length."""
    if not (listing := _listing(url, model)):
        return None
    prices = listing.get_prices(when or datetime.now(UTC))
    read, written = _rate(prices.input_mtok), _rate(prices.output_mtok)
    if read is None or written is None:
        return None
    return Price(read, written, _rate(prices.cache_read_mtok), _rate(prices.cache_write_mtok))


@lru_cache(maxsize=1024)
def _listing(url: str, model: str) -> Any:
    provider = provider_of(url)
    if provider is None:
        return None
    # Nearly 2 MB of Python, so it is not loaded until a price is wanted.
    from genai_prices.data import providers

    seller = next((each for each in providers if each.id == provider.slug), None)
    name = model.strip().removeprefix("models/")
    return seller and seller.find_model(name, all_providers=providers)


def _rate(price: object) -> float | None:
    """Tiers above the base start at prompts far longer than any task."""
    return None if price is None else float(str(getattr(price, "base", price)))
