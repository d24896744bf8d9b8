import hashlib

from django.db import migrations, models


def digest(*facts):
    return hashlib.sha256(repr(facts).encode()).hexdigest()


def start_series(apps, schema_editor):
    """A file's latest tournament of each name and seed becomes the first of its series."""
    tournaments = apps.get_model("tournaments", "Tournament").objects
    latest = {}
    for each in tournaments.filter(purpose="rated").exclude(state="void").order_by("id"):
        agent_ids, rounds = sorted(each.jobs.values_list("agent", flat=True)), each.rounds.count()
        for name in (each.name, ""):
            if each.fingerprint != digest(agent_ids, rounds, each.seed, name):
                continue
            key = (each.board_id, digest(each.seed, name))
            if each.state != "cancelled" or key not in latest:
                latest[key] = each.id
    for (_, fingerprint), id_ in latest.items():
        tournaments.filter(id=id_).update(fingerprint=fingerprint)


def mark_rounds_once_public(apps, schema_editor):
    """A set that an admin made private may have been public until then."""
    events = apps.get_model("tournaments", "Event").objects
    rounds = apps.get_model("matches", "Round").objects
    for task_set in apps.get_model("matches", "TaskSet").objects.filter(public=False):
        if events.filter(text__startswith=f"Set the task set {task_set.slug} to ").exists():
            rounds.filter(board__task_set=task_set, over=True).update(was_public=True)


class Migration(migrations.Migration):
    dependencies = [("tournaments", "0004_waits_for_rival"), ("matches", "0005_catching_up")]

    operations = [
        migrations.AddField("tournament", "catch_up", models.BooleanField(default=False)),
        migrations.RunPython(start_series, migrations.RunPython.noop),
        migrations.RunPython(mark_rounds_once_public, migrations.RunPython.noop),
    ]
