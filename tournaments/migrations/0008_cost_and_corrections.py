import re

from django.db import migrations, models

WITHDRAWAL = re.compile(r"(?:Withdrew|Restored) the task (.*) of ([-\w]+)\.", re.DOTALL)


def date_corrections(apps, schema_editor):
    """Release 0.1.0 kept these times only in its log."""
    events = apps.get_model("tournaments", "Event").objects.order_by("id")
    tournaments = apps.get_model("tournaments", "Tournament").objects.filter(state="void")
    tasks = apps.get_model("matches", "Task").objects
    for event in events.filter(text__startswith="Voided "):
        tournaments.filter(id=event.tournament_id).update(voided=event.at)
    for event in events.filter(text__contains=" the task "):
        if found := WITHDRAWAL.fullmatch(event.text):
            tasks.filter(key=found[1], task_set__slug=found[2]).update(corrected=event.at)


class Migration(migrations.Migration):
    dependencies = [
        ("matches", "0008_cost_and_corrections"),
        ("tournaments", "0007_metered_judge"),
    ]
    operations = [
        migrations.AddField(
            model_name="tournament",
            name="voided",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.RunPython(date_corrections, migrations.RunPython.noop),
    ]
