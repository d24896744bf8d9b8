"""Read an error reply. Providers copy each other's shapes, so every protocol shares this."""

import html
import re
import time
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz

from roster.protocols.failures import Failure
from roster.protocols.wire import Completion, Fault, FaultKind, Response, mapping, string

_NO_CREDIT = re.compile(
    r"insufficient_(quota|credit|balance|funds)|credit.balance|billing_"
    r"|(spend|usage)_limit_(exceeded|reached)|specified api usage limit"
    r"|available credits|spending limit|purchase (more )?credits|\blimit: 0\b(?!\.\d)"
)
_BAD_KEY = re.compile(
    r"(invalid|incorrect|missing).api.key|api.key.(not valid|invalid|expired)|valid api key"
    r"|authentication_error"
)
_FILTERED = re.compile(
    r"content_filter|content_policy|invalid_prompt|flagged|prohibited_content|safety_check"
    r"|violates usage"
)
_OVERLOADED = re.compile(r"overloaded|over capacity|high demand|slow.down")
_LIMITED = re.compile(r"rate_limit|resource_exhausted")
_PAGE = re.compile(r"\s*<(!doctype|!--|\?xml|html|head|body|title|h1)", re.IGNORECASE)
_TITLE = re.compile(r"<title[^<>]*>([^<]+)", re.IGNORECASE)
_SEARCHED = 2000


def read_error(response: Response, error: object) -> Completion:
    """Raise the Fault that `error` amounts to, or return a filtered prompt's empty completion."""
    if _PAGE.match(response.text):
        raise _web_page(response)
    fields = mapping(error)
    status = _status(response.status, fields.get("code"))
    message = string(fields.get("message")) or string(error) or response.text
    labels = " ".join(_labels(fields))
    clues = f"{labels} {message[:_SEARCHED]}".lower()
    said = f"HTTP {status}: {message.strip() or 'no explanation'}"
    if labels:
        said += f" ({labels})"
    if status in (200, 400, 403) and _FILTERED.search(clues):
        return Completion(failure=f"{Failure.FILTERED} stopped the prompt. {said}")
    wait = retry_after(response.headers)
    kind, meaning = _meaning(status, clues, wait, response.path)
    raise Fault(kind, f"{meaning} {said}", retry_after=wait, clues=clues)


def _web_page(response: Response) -> Fault:
    """A page comes from a website or a gateway, so its words say nothing of the key or model."""
    status, wait = response.status, retry_after(response.headers)
    kind, meaning = _meaning(status, "", wait, response.path)
    if status == 200:
        meaning = "That is a website's address. Change the URL to that of the API."
    elif status == 403:
        meaning = "A firewall turned the call away. Check the URL, or let this site through."
    title = _TITLE.search(response.text[:_SEARCHED])
    named = f' titled "{html.unescape(title[1]).strip()}"' if title else ""
    return Fault(kind, f"{meaning} HTTP {status}: a web page{named}.", retry_after=wait)


def retry_after(headers: Mapping[str, str]) -> float:
    """Return the seconds that the endpoint asks us to wait, or 0."""
    if milliseconds := _positive(headers.get("retry-after-ms", "")):
        return milliseconds / 1000
    value = headers.get("retry-after", "")
    try:
        date = parsedate_tz(value)
        return max(0.0, mktime_tz(date) - time.time()) if date else _positive(value)
    except (ValueError, OverflowError):
        return 0.0


def _positive(text: str) -> float:
    return float(text) if re.fullmatch(r"[0-9]{1,12}(\.[0-9]+)?", text.strip()) else 0.0


def _status(status: int, code: object) -> int:
    """A gateway that has already sent 200 puts the real status in the body."""
    if status == 200 and isinstance(code, int | str) and re.fullmatch("[45][0-9]{2}", str(code)):
        return int(code)
    return status


def _labels(fields: Mapping[str, object]) -> list[str]:
    labels = [fields.get(name) for name in ("type", "code", "status", "param")]
    labels.append(mapping(fields.get("details")).get("error_code"))
    # OpenRouter says here what kind of error it is. `flagged_input` would repeat the passage.
    metadata = mapping(fields.get("metadata"))
    labels += [metadata.get("error_type"), "flagged" if metadata.get("reasons") else None]
    return list(dict.fromkeys(filter(None, map(string, labels))))


def _meaning(status: int, clues: str, wait: float, path: str) -> tuple[FaultKind, str]:
    if status == 529 or (status in (200, 503) and _OVERLOADED.search(clues)):
        return FaultKind.LIMITED, f"{Failure.OVERLOADED}."
    if status >= 500 or status in (408, 409, 425):
        return FaultKind.TRANSIENT, f"{Failure.SERVER_FAILED}."
    if _NO_CREDIT.search(clues) or (status == 402 and not wait):
        return FaultKind.OWNER, "The account is out of credit."
    if status == 413 or "request too large" in clues:  # it is over a whole minute's tokens
        return FaultKind.REJECTED, f"{Failure.REJECTED}."
    if status in (402, 429) or _LIMITED.search(clues):
        return FaultKind.LIMITED, f"{Failure.RATE_LIMIT} was reached."
    if status in (401, 403) or _BAD_KEY.search(clues):
        return FaultKind.OWNER, "The key was not accepted."
    if 300 <= status < 400:
        return FaultKind.MISSING, "The URL redirects, and redirects are not followed."
    # A server may quote the path, in which the word can occur too.
    if status in (404, 410) and re.search("model|deployment", clues.replace(path.lower(), "")):
        return FaultKind.MISSING, "The model was not found. Check its name."
    if status in (404, 405, 410):
        return FaultKind.MISSING, f"The path {path} was not found. Check the URL and the protocol."
    if status >= 400:
        return FaultKind.REJECTED, f"{Failure.REJECTED}."
    return FaultKind.TRANSIENT, "The reply held no completion."
