import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Agent',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('scope', models.CharField(blank=True, max_length=60)),
                ('name', models.CharField(max_length=100)),
                ('version', models.PositiveIntegerField(default=1)),
                ('strategy', models.CharField(blank=True, max_length=30)),
                ('options', models.JSONField(blank=True, default=dict)),
                ('model', models.CharField(blank=True, max_length=200)),
                ('state', models.CharField(choices=[('draft', 'Not yet submitted'), ('pending', 'Waiting for approval'), ('approved', 'Approved'), ('rejected', 'Rejected'), ('retired', 'Retired')], default='approved', max_length=10)),
                ('state_since', models.DateTimeField(default=django.utils.timezone.now)),
                ('state_reason', models.TextField(blank=True)),
                ('played', models.BooleanField(default=False)),
                ('metered', models.BooleanField(default=True)),
                ('verified', models.BooleanField(default=False)),
                ('spending_cap', models.FloatField(blank=True, null=True)),
                ('created', models.DateTimeField(default=django.utils.timezone.now)),
                ('owner', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='Endpoint',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('protocol', models.CharField(default='openai', max_length=20)),
                ('url', models.CharField(blank=True, max_length=500)),
                ('model', models.CharField(blank=True, max_length=200)),
                ('sealed_key', models.TextField(blank=True)),
                ('key_env', models.CharField(blank=True, max_length=100)),
                ('concurrency', models.PositiveIntegerField(default=8)),
                ('quirks', models.JSONField(blank=True, default=list)),
                ('input_price', models.FloatField(blank=True, null=True)),
                ('output_price', models.FloatField(blank=True, null=True)),
                ('owner', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='Member',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('position', models.PositiveSmallIntegerField(default=0)),
                ('agent', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='members', to='roster.agent')),
                ('endpoint', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to='roster.endpoint')),
            ],
            options={
                'ordering': ['position'],
            },
        ),
        migrations.AddField(
            model_name='agent',
            name='endpoints',
            field=models.ManyToManyField(related_name='agents', through='roster.Member', to='roster.endpoint'),
        ),
        migrations.AddConstraint(
            model_name='agent',
            constraint=models.UniqueConstraint(fields=('scope', 'name', 'version'), name='one_agent_version'),
        ),
    ]
