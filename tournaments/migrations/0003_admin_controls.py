from django.db import migrations, models


def read_the_log(apps, schema_editor):
    for tournament in apps.get_model("tournaments", "Tournament").objects.filter(
        state__in=("scheduled", "running", "paused")
    ):
        events = tournament.events.order_by("id")
        pause = events.filter(text__startswith="Paused ").last()
        tournament.paused_by_admin = bool(tournament.state == "paused" and pause and pause.actor_id)
        tournament.budget_by_admin = events.filter(text__startswith="Set the budget ").exists()
        tournament.save(update_fields=["paused_by_admin", "budget_by_admin"])


class Migration(migrations.Migration):
    dependencies = [("tournaments", "0002_runs_belong_to_jobs")]

    operations = [
        migrations.AddField("tournament", "paused_by_admin", models.BooleanField(default=False)),
        migrations.AddField("tournament", "budget_by_admin", models.BooleanField(default=False)),
        migrations.RunPython(read_the_log, migrations.RunPython.noop),
    ]
