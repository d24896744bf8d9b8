from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("tournaments", "0011_review")]

    operations = [
        migrations.AddField("recurrence", "skipped", models.TextField(blank=True, db_default="")),
        migrations.AddField(
            "tournament", "zone", models.CharField(db_default="UTC", default="UTC", max_length=60)
        ),
    ]
