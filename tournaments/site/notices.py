"""Mail to owners and admins. Without a mail server, none is written."""

import logging
from datetime import timedelta

from allauth.account.models import EmailAddress
from django.conf import settings
from django.contrib.auth.models import User
from django.core.mail import send_mail
from django.urls import reverse
from django.utils import timezone
from django.utils.functional import Promise

from roster.models import Agent
from tournaments.models import Job, Notice, Tournament

log = logging.getLogger(__name__)
MOST_ATTEMPTS = 8


def stalled(job: Job, cause: str) -> None:
    if job.tournament.rated:
        deadline = job.tournament.deadline_text
        body = f"{cause}\n\nIts runs wait. Those still stalled on {deadline} are left unrated."
        tell_owner(job.agent, f"{job.agent} is stalled in {job.tournament.full_name}", body)


def results(tournament: Tournament) -> None:
    if tournament.rated and not tournament.board.hidden:
        for job in tournament.jobs.exclude(agent__owner=None).select_related("agent"):
            subject = f"{job.agent} has results in {tournament.full_name}"
            _write(subject, "", tournament.get_absolute_url(), user=job.agent.owner_id)


def page_of(agent: Agent) -> str:
    return reverse("my-agent", args=[agent.id])


def tell_owner(agent: Agent, subject: str, body: str) -> None:
    if agent.owner_id:
        _write(subject, body, page_of(agent), user=agent.owner_id)


def tell(user: User, text: str, path: str) -> None:
    _write(text, text, path, user=user)


def tell_admins(text: str, path: str | Promise) -> None:
    """A lazy `path` spares a command from loading every view for a mail that it never sends."""
    _write(text, text, path, user__is_staff=True)


def _write(subject: str, body: str, path: str | Promise, **whom: object) -> None:
    if not settings.SENDS_MAIL:
        return
    line = " ".join(subject.split())[:180]
    text = f"{body}\n\n{settings.SITE_URL}{path}\n".lstrip()
    addresses = EmailAddress.objects.filter(primary=True, verified=True, **whom)
    Notice.objects.bulk_create(Notice(address=a.email, subject=line, body=text) for a in addresses)


def deliver() -> None:
    """Send what is due. One that fails is tried again, at ever longer intervals."""
    for notice in Notice.objects.filter(due__lte=timezone.now()).order_by("id"):
        later = timezone.now() + timedelta(minutes=2 * 2**notice.attempts)
        unclaimed = Notice.objects.filter(id=notice.id, attempts=notice.attempts)
        if not unclaimed.update(attempts=notice.attempts + 1, due=later):
            continue
        try:
            send_mail(
                f"[{settings.SITE_NAME}] {notice.subject}", notice.body, None, [notice.address]
            )
        except OSError as error:
            log.warning("Could not send a mail: %s", error)
            if notice.attempts + 1 < MOST_ATTEMPTS:
                continue
        notice.delete()
