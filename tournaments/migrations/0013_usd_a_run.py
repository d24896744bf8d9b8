from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('tournaments', '0012_zones_and_skips'),
    ]

    operations = [
        migrations.AddField(
            model_name='job',
            name='usd_a_run',
            field=models.FloatField(db_default=0, default=0),
        ),
    ]
