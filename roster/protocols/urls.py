"""Turn what people paste into the URL of an endpoint. No message repeats it: it may hold a key."""

import ipaddress
import re
from urllib.parse import SplitResult, parse_qsl, urlencode, urlsplit

from roster.protocols import PROTOCOLS, needs_model
from roster.protocols.providers import AZURE, BEDROCK, provider_of

CARD_PATH = "/.well-known/agent-card.json"
CHAT_PATH = "/chat/completions"
MESSAGES_PATH = "/messages"
RESPONSES_PATH = "/responses"
MAX_LENGTH = 500

_PORTS = {"http": 80, "https": 443}
_AZURE_CLASSIC = "/openai/deployments/"
_NETLOC = re.compile(r"(\[[0-9a-fA-F:.]+\]|[^\[\]:]+)(:[0-9]*)?")
_HOST_NAME = re.compile(r"[a-z0-9_-]+(\.[a-z0-9_-]+)*")
_KEY_IN_PATH = re.compile(r"[/=](sk-|gsk_|xai-|hf_|AIza)[\w-]{20}")


class KeyInUrl(ValueError):
    """The URL holds a secret, so no page may send it back."""

    def __init__(self) -> None:
        super().__init__("Take the key or password out of the URL: it has a field of its own.")


def clean_url(protocol: str, pasted: str) -> str:
    """Return the one spelling of an endpoint's base URL, or raise ValueError with the cause."""
    if protocol not in PROTOCOLS:
        raise ValueError(f"The protocol must be one of: {', '.join(PROTOCOLS)}.")
    pasted = pasted.strip().strip("\"'<>\u200b\ufeff").strip()
    if protocol == "local":
        if pasted:
            raise ValueError("A local model takes no URL.")
        return ""
    if not pasted:
        raise ValueError("Give the endpoint's URL, such as https://api.example.com/v1.")
    parts = split_url(_with_scheme(pasted))
    if _KEY_IN_PATH.search(parts.path):
        raise KeyInUrl
    url = _base(protocol, parts) + _query(protocol, parts)
    if len(url) > MAX_LENGTH:
        raise ValueError(f"The URL is over {MAX_LENGTH} characters long.")
    return url


def split_url(url: str) -> SplitResult:
    """Split an HTTP URL, refusing whatever two parsers might read differently.

    The host comes back in lower-case ASCII, without a final dot or a default port.
    """
    if not url.isprintable() or " " in url or "\\" in url:
        raise ValueError("The URL has a space, a backslash or an invisible character in it.")
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        raise ValueError("The URL's host or port is not valid.") from None
    if parts.scheme not in _PORTS:
        raise ValueError("The URL must start with https:// or http://.")
    if "@" in parts.netloc:
        raise KeyInUrl
    if port == 0 or not _NETLOC.fullmatch(parts.netloc):
        raise ValueError("The URL's host or port is not valid.")
    suffix = "" if port in (None, _PORTS[parts.scheme]) else f":{port}"
    return parts._replace(netloc=_host(parts.hostname or "") + suffix)


def origin(url: str) -> str:
    """Return the scheme, host and port that a key is entrusted to. A local model has none."""
    if not url:
        return ""
    parts = split_url(url)
    return f"{parts.scheme}://{parts.netloc}"


def is_azure(parts: SplitResult) -> bool:
    """Return whether a URL is Azure's, or a gateway's that keeps Azure's paths."""
    gateway = _AZURE_CLASSIC in parts.path or parts.path.endswith(f"/openai{RESPONSES_PATH}")
    return gateway or provider_of(f"https://{parts.netloc}") is AZURE


def _host(name: str) -> str:
    try:
        if ":" in name:
            return f"[{ipaddress.IPv6Address(name)}]"
        host = name.encode("idna").decode().removesuffix(".")
    except ValueError:
        host = ""
    if not _HOST_NAME.fullmatch(host):
        raise ValueError("The URL's host is not valid.")
    return host


def _with_scheme(pasted: str) -> str:
    """Assume HTTPS, except on this machine or its network, where servers seldom have it."""
    if re.match(r"[a-zA-Z][\w+.-]*:/", pasted):
        return pasted
    rest = pasted.removeprefix("//")
    host = split_url(f"https://{rest}").hostname or ""
    try:
        nearby = ipaddress.ip_address(host).is_private
    except ValueError:
        nearby = host == "localhost"
    return f"http://{rest}" if nearby else f"https://{rest}"


def _base(protocol: str, parts: SplitResult) -> str:
    provider = provider_of(f"https://{parts.netloc}")
    if provider and provider.metered and not needs_model(protocol):
        raise ValueError(f"{provider.name} serves models: choose the {provider.protocol} protocol.")
    root = f"{'https' if provider else parts.scheme}://{parts.netloc}"
    if provider and provider.url and protocol in ("openai", provider.protocol):
        return root + urlsplit(provider.url).path
    if protocol == "mashq":  # turns are posted to this very path, where a final slash may matter
        return root + (parts.path or "/")
    path = re.sub("/+", "/", parts.path).rstrip("/")
    if protocol == "a2a":
        return root + re.sub(f"(/*{re.escape(CARD_PATH)})+$", "", path)
    if protocol == "anthropic":
        return root + _anthropic_path(path)
    return _openai_base(parts, root, path)


def _anthropic_path(path: str) -> str:
    """Anthropic's SDK adds /v1/messages to a base URL, so imitators publish theirs without it."""
    if path.endswith(f"/v1{MESSAGES_PATH}"):
        return path.removesuffix(MESSAGES_PATH)
    return path if path.endswith(("/v1", MESSAGES_PATH)) else f"{path}/v1"


def _openai_base(parts: SplitResult, root: str, path: str) -> str:
    if is_azure(parts) and path in ("", "/v1", "/openai"):
        return f"{root}/openai/v1"
    if provider_of(root) is BEDROCK and path in ("", "/openai"):
        return f"{root}/openai/v1"
    # A server that chats at its root keeps the whole path, or it would be given /v1 next time.
    base = re.sub(r"(/chat/completions|(?<=/v1)/(completions|models|responses))+$", "", path)
    return root + (base or (CHAT_PATH if path else "/v1"))


def _query(protocol: str, parts: SplitResult) -> str:
    fields = dict(parse_qsl(parts.query, keep_blank_values=True))
    version = fields.pop("api-version", "")
    if any(re.search("key|token|secret|auth|pass|sig|code", name.lower()) for name in fields):
        raise KeyInUrl
    if protocol != "openai":
        if parts.query:
            raise ValueError("Take the ? and what follows it out of the URL.")
        return ""
    if fields:
        raise ValueError("Only api-version may follow the ? in the URL.")
    if _AZURE_CLASSIC in parts.path and not version:
        raise ValueError("An Azure deployment's URL needs its ?api-version=… as well.")
    return f"?{urlencode({'api-version': version})}" if version else ""
