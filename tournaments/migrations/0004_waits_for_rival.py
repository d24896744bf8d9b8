from django.db import migrations, models


def mark(apps, schema_editor):
    jobs = apps.get_model("tournaments", "Job").objects
    jobs.filter(status="It waits for a rival that is not playing.").update(waits_for_rival=True)


class Migration(migrations.Migration):
    dependencies = [("tournaments", "0003_admin_controls")]

    operations = [
        migrations.AddField("job", "waits_for_rival", models.BooleanField(default=False)),
        migrations.RunPython(mark, migrations.RunPython.noop),
    ]
