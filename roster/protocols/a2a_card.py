"""Learn from an A2A agent's card where and how to call it."""

import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urljoin

from roster.calls import Target
from roster.protocols.errors import read_error
from roster.protocols.transport import Transport
from roster.protocols.urls import CARD_PATH, MAX_LENGTH, origin, split_url
from roster.protocols.wire import Fault, FaultKind, bearer, mapping, mappings, string

_BINDINGS = ("JSONRPC", "HTTP+JSON")
# A card must not be able to set Host, Content-Length or the like.
_KEY_HEADER = re.compile(r"[\w-]{0,40}(key|token|secret|authorization)", re.ASCII | re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Interface:
    url: str
    rest: bool
    legacy: bool
    """It speaks version 0.3."""
    tenant: str = ""
    credentials: dict[str, str] = field(default_factory=dict, repr=False)


async def discover(http: Transport, target: Target) -> Interface:
    for url in _card_urls(target.url):
        response = await http.get(url, bearer(target.key))
        if response.status not in (404, 405):
            break
    else:
        raise Fault(FaultKind.MISSING, f"There is no agent card at {CARD_PATH}.")
    card = mapping(response.json())
    if response.status >= 300:
        read_error(response, card.get("error") or card)
    return choose(card, target)


def choose(card: dict[str, Any], target: Target) -> Interface:
    """The card's first usable interface, preferring the origin that the key was given for."""
    if not (listed := _listed(card)):
        raise Fault(FaultKind.TRANSIENT, "The reply is not an agent card: it names no interface.")
    usable = [found for each in listed if (found := _interface(each, card, target))]
    if not usable:
        raise Fault(FaultKind.OWNER, "The card has no JSON-RPC or REST interface of A2A 1 or 0.3.")
    return min(usable, key=lambda each: origin(each.url) != origin(target.url))


def _card_urls(url: str) -> list[str]:
    """People paste the card's own URL, the agent's base, or the path that takes its messages."""
    if url.endswith(".json"):
        return [url]
    return list(dict.fromkeys([url.rstrip("/") + CARD_PATH, origin(url) + CARD_PATH]))


def _listed(card: dict[str, Any]) -> list[dict[str, Any]]:
    """Interfaces in the form of version 1.0, whichever version the card has."""
    if current := mappings(card.get("supportedInterfaces")):
        return current
    main = {"url": card.get("url"), "transport": card.get("preferredTransport") or "JSONRPC"}
    return [
        {"url": each["url"], "protocolBinding": each.get("transport"), "protocolVersion": "0.3"}
        for each in [main, *mappings(card.get("additionalInterfaces"))]
        if each.get("url")
    ]


def _interface(listed: dict[str, Any], card: dict[str, Any], target: Target) -> Interface | None:
    binding = string(listed.get("protocolBinding")).upper()
    major = string(listed.get("protocolVersion")).partition(".")[0] or "1"
    url = _absolute(string(listed.get("url")), target.url)
    if not url or binding not in _BINDINGS or major not in ("0", "1"):
        return None
    at_home = origin(url) == origin(target.url)
    credentials = _credentials(card, target.key) if at_home and target.key else {}
    tenant = string(listed.get("tenant"))
    return Interface(url, binding == "HTTP+JSON", major == "0", tenant, credentials)


def _absolute(url: str, base: str) -> str:
    """Empty unless it is a URL that the guard and the client will read alike."""
    if not 0 < len(url) <= MAX_LENGTH:
        return ""
    try:
        return split_url(urljoin(base, url))._replace(fragment="").geturl()
    except ValueError:
        return ""


def _credentials(card: dict[str, Any], key: str) -> dict[str, str]:
    for scheme in map(mapping, mapping(card.get("securitySchemes")).values()):
        scheme = mapping(scheme.get("apiKeySecurityScheme")) or scheme
        name, place = string(scheme.get("name")), scheme.get("location") or scheme.get("in")
        if place == "header" and _KEY_HEADER.fullmatch(name):
            return {name: key}
    return bearer(key)
