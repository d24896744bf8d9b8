"""What tokens cost in dollars. An unknown price is None, never 0."""

from dataclasses import dataclass
from datetime import UTC, datetime

from roster.calls import Usage
from roster.protocols.urls import provider_of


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


def listed_price(url: str, model: str, when: datetime | None = None) -> Price | None:
    """A known provider's price for a model, now or at `when`, for prompts of ordinary length."""
    provider = provider_of(url)
    if provider is None:
        return None
    # Nearly 2 MB of Python, so it is not loaded until a price is wanted.
    from genai_prices.data import providers

    seller = next((each for each in providers if each.id == provider.slug), None)
    listing = seller and seller.find_model(model.strip().removeprefix("models/"))
    if not listing:
        return None
    prices = listing.get_prices(when or datetime.now(UTC))
    read, written = _rate(prices.input_mtok), _rate(prices.output_mtok)
    if read is None or written is None:
        return None
    return Price(read, written, _rate(prices.cache_read_mtok), _rate(prices.cache_write_mtok))


def _rate(price: object) -> float | None:
    """Tiers above the base start at prompts far longer than any task."""
    return None if price is None else float(str(getattr(price, "base", price)))
