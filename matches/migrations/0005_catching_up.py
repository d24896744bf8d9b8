from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("matches", "0004_runs_belong_to_jobs")]

    operations = [
        migrations.AddField("board", "catch_up_budget", models.FloatField(blank=True, null=True)),
        migrations.AddField(
            "round", "was_public", models.BooleanField(db_default=False, default=False)
        ),
    ]
