from django.urls import reverse

from roster.models import Agent, Endpoint
from tournaments.models import Event


def make_agent(name, url="http://127.0.0.1:9/v1", scope="", **endpoint):
    agent = Agent.objects.create(name=name, scope=scope, strategy="single", model=name)
    agent.members.create(endpoint=Endpoint.objects.create(url=url, model=name, **endpoint))
    return agent


def filled(form, **changes):
    """What a browser would send for the form as it is shown."""
    shown = {field.name: field.value() for field in form}
    for name, field in form.fields.items():
        if shown[name] in (None, "") and hasattr(field, "choices"):
            shown[name] = str(next(iter(field.choices))[0])
    return {k: v for k, v in (shown | changes).items() if v is not None and v is not False}


def submit(client, url, **changes):
    return client.post(url, filled(client.get(url).context["form"], **changes), follow=True)


def press(client, name, /, *args, **data):
    return client.post(reverse(name, args=args), data, follow=True)


def logged():
    return list(Event.objects.order_by("id").values_list("text", flat=True))
