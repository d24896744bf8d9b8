from django import template

register = template.Library()


@register.filter
def wait(seconds: float) -> str:
    """Roughly, in the largest unit of which there are two."""
    for unit, size in (("days", 86_400), ("hours", 3600), ("minutes", 60), ("seconds", 1)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.0f} {unit}"
    return "a moment"
