"""What the admin's pages share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from roster.errors import Refused

PER_PAGE = 25


def show(request: HttpRequest, name: str, status: int = 200, **context: Any) -> HttpResponse:
    return render(request, f"tournaments/manage/{name}.html", context, status=status)


def page_of(request: HttpRequest, items: Any, parameter: str = "page") -> Page[Any]:
    return Paginator(items, PER_PAGE).get_page(request.GET.get(parameter))


@contextmanager
def reported(request: HttpRequest, success: str = "") -> Iterator[None]:
    """Say on the next page that the action was done, or why it was refused.

    Without `success`, the block itself says what it did.
    """
    try:
        yield
    except Refused as error:
        messages.error(request, str(error))
    else:
        messages.success(request, success)


@contextmanager
def refusals_on(form: BaseForm) -> Iterator[None]:
    try:
        yield
    except Refused as error:
        form.add_error(None, str(error))


def valid(form: BaseForm) -> dict[str, Any]:
    """Return the data of a form that has no page of its own to show its errors on."""
    if not form.is_valid():
        faults = (f"{field.label}: {error}" for field in form for error in field.errors)
        raise Refused(" ".join(faults))
    return form.cleaned_data
