"""Decide what a call to a remote endpoint costs its agent."""

from dataclasses import dataclass, field, replace

from roster.calls import Bill, Prompt, Target, Usage
from roster.protocols.providers import is_known_provider
from roster.protocols.wire import Completion, Counts

_BYTES_PER_TOKEN = 4
# English runs to four or five characters a token, so an honest count stays above this floor.
_MOST_CHARACTERS_PER_TOKEN = 6
_SHORTEST_TRUNCATED = 400


def is_metered(target: Target) -> bool:
    """Return whether the endpoint's counts are believed. If not, they are self-reported."""
    return target.trusted or is_known_provider(target.url)


@dataclass(slots=True)
class Attempts:
    """The attempts at one prompt: when each began and ended, and how the failed ones failed."""

    bill: Bill
    spans: list[tuple[float, float]] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    turned_away: float = 0.0
    """The seconds of the attempts that met a rate limit or an overloaded server."""
    abandoned: int = 0
    """How many attempts timed out or were cancelled. The endpoint probably billed for them."""

    def seconds(self, metered: bool) -> float:
        """Return the time to charge. A self-reported endpoint could work while it seems to fail."""
        if metered:
            return sum(end - start for start, end in self.spans) - self.turned_away
        return self.spans[-1][1] - self.spans[0][0]


def with_abandoned(usage: Usage, prompt: Prompt, count: int, usual_output: int) -> Usage:
    """Add an estimate for `count` attempts whose replies never came."""
    read = _believed(0, prompt.system + prompt.text, metered=False)
    written = min(usual_output, prompt.token_limit)
    return replace(usage, input=usage.input + count * read, output=usage.output + count * written)


def truncation_warning(prompt: Prompt, counts: Counts) -> str:
    """Warn if the endpoint read far less than it was sent, as Ollama does with a long prompt."""
    sent = f"{prompt.system} {prompt.text}"
    if not 0 < counts.input < len(sent) // _MOST_CHARACTERS_PER_TOKEN or prompt.turn:
        return ""
    words = sent.split()
    least = max(len(words) * 9 // 10, sum(map(len, words)) // 7)
    if counts.input >= least or least < _SHORTEST_TRUNCATED:
        return ""
    return (
        f"The endpoint counted {counts.input} input tokens for a prompt of at least {least}, so it "
        "may have truncated the prompt. Raise its context length (Ollama: OLLAMA_CONTEXT_LENGTH)."
    )


def charge(prompt: Prompt, completion: Completion, metered: bool) -> tuple[Usage, bool]:
    """Return the tokens to charge, and whether any of the counts are ours."""
    sent, received = prompt.system + prompt.text, completion.text + completion.aside
    counts = completion.counts
    reported = _input_and_output(counts)
    read = _believed(reported[0], sent, metered)
    written = max(_believed(reported[1], received, metered), counts.total - read)
    cache_read = min(counts.cache_read, read)
    usage = Usage(read, written, cache_read, min(counts.cache_write, read - cache_read))
    return usage, (read, written) != reported


def _input_and_output(counts: Counts) -> tuple[int, int]:
    """The total fills a gap, and some providers count reasoning nowhere else."""
    if counts.input:
        return counts.input, max(counts.output, counts.total - counts.input)
    return (max(0, counts.total - counts.output) if counts.output else 0), counts.output


def _believed(reported: int, text: str, metered: bool) -> int:
    if not reported:
        return -(-len(text.encode(errors="replace")) // _BYTES_PER_TOKEN)
    return reported if metered else max(reported, len(text) // _MOST_CHARACTERS_PER_TOKEN)
