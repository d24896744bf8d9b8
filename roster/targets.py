"""From a stored endpoint to what the client and the meter need."""

from cryptography.fernet import InvalidToken
from django.conf import settings

from roster.calls import Stalled, Target
from roster.errors import Refused
from roster.keys import from_environment, unseal
from roster.models import Endpoint
from roster.prices import Price, Tariff


def target_of(endpoint: Endpoint) -> Target:
    return Target(
        protocol=endpoint.protocol,
        url=endpoint.url,
        model=endpoint.model,
        key=_key_of(endpoint),
        trusted=endpoint.owner_id is None,
        allowed_hosts=settings.ENDPOINT_HOSTS,
        quirks=frozenset(endpoint.quirks),
    )


def tariff_of(endpoint: Endpoint) -> Tariff:
    if endpoint.input_price is None or endpoint.output_price is None:
        return Tariff(endpoint.url, endpoint.model)
    return Tariff(endpoint.url, endpoint.model, Price(endpoint.input_price, endpoint.output_price))


def price_of(endpoint: Endpoint) -> Price | None:
    """Return the price at this moment: as stated, or else as listed for a known provider."""
    return tariff_of(endpoint).now()


def _key_of(endpoint: Endpoint) -> str:
    if endpoint.key_env and endpoint.owner_id is None:
        try:
            return from_environment(endpoint.key_env)
        except Refused as error:
            raise Stalled(str(error), needs_owner=True) from None
    try:
        return unseal(endpoint.sealed_key)
    except InvalidToken:
        raise RuntimeError("none of the site's sealing keys opens this endpoint's key") from None
