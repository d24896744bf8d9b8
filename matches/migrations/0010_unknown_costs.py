from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('matches', '0009_traits_of_stored_answers'),
    ]

    operations = [
        migrations.AlterField(
            model_name='answer',
            name='calls',
            field=models.FloatField(blank=True, null=True),
        ),
        migrations.AlterField(
            model_name='answer',
            name='seconds',
            field=models.FloatField(blank=True, null=True),
        ),
        migrations.AlterField(
            model_name='answer',
            name='tokens',
            field=models.FloatField(blank=True, null=True),
        ),
    ]
