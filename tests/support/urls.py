"""Lists the URLs of the site."""

from django.urls import URLResolver, get_resolver


def every_url(resolver=None, prefix="", outer=()):
    """(name, the names of its arguments) for each pattern."""
    for each in (resolver or get_resolver()).url_patterns:
        arguments = (*outer, *each.pattern.regex.groupindex)
        if isinstance(each, URLResolver):
            inner = f"{prefix}{each.namespace}:" if each.namespace else prefix
            yield from every_url(each, inner, arguments)
        else:
            yield f"{prefix}{each.name or each.pattern}", arguments
