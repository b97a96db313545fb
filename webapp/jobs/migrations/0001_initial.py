import django.db.models.deletion
import django.db.models.functions.datetime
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
            name="Installation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("version", models.CharField(max_length=50)),
                (
                    "home_token",
                    models.CharField(help_text="Also lies in the shared folder.", max_length=64),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=100, unique=True)),
                (
                    "queue",
                    models.CharField(
                        choices=[
                            ("compute", "Compute"),
                            ("import", "Import"),
                            ("classify", "Classify"),
                        ],
                        default="compute",
                        max_length=10,
                    ),
                ),
                ("kind", models.CharField(max_length=20)),
                ("title", models.TextField()),
                (
                    "url",
                    models.CharField(
                        blank=True, help_text="The page of what it works on.", max_length=200
                    ),
                ),
                ("handler", models.CharField(max_length=200)),
                ("arguments", models.JSONField(default=dict)),
                ("on_end", models.CharField(blank=True, max_length=200)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="queued",
                        max_length=10,
                    ),
                ),
                ("priority", models.PositiveIntegerField(default=0)),
                (
                    "attempt",
                    models.PositiveIntegerField(
                        default=0, help_text="Counts claims, and never falls."
                    ),
                ),
                (
                    "crashes",
                    models.PositiveSmallIntegerField(
                        default=0, help_text="Attempts that lost a worker."
                    ),
                ),
                (
                    "repeats",
                    models.PositiveSmallIntegerField(
                        default=0, help_text="Runs whose files were lost."
                    ),
                ),
                ("device", models.CharField(blank=True, max_length=300)),
                ("progress", models.FloatField(default=0)),
                (
                    "seconds",
                    models.FloatField(default=0, help_text="How long the last attempt has run."),
                ),
                ("error", models.TextField(blank=True)),
                ("requested_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("started_at", models.DateTimeField(blank=True, null=True)),
                ("finished_at", models.DateTimeField(blank=True, null=True)),
                (
                    "owner",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Worker",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=300, unique=True)),
                ("host", models.CharField(max_length=255)),
                ("pid", models.PositiveIntegerField(blank=True, null=True)),
                (
                    "queue",
                    models.CharField(
                        choices=[
                            ("compute", "Compute"),
                            ("import", "Import"),
                            ("classify", "Classify"),
                        ],
                        max_length=10,
                    ),
                ),
                ("device", models.CharField(default="cpu", max_length=20)),
                ("device_name", models.CharField(blank=True, max_length=200)),
                ("threads", models.PositiveSmallIntegerField(default=1)),
                ("memory", models.PositiveBigIntegerField(default=0, help_text="Resident bytes.")),
                (
                    "gpu_memory",
                    models.PositiveBigIntegerField(default=0, help_text="Reserved bytes."),
                ),
                (
                    "is_ready",
                    models.BooleanField(default=False, help_text="It has loaded its libraries."),
                ),
                (
                    "draining",
                    models.BooleanField(default=False, help_text="It takes no further jobs."),
                ),
                ("attempt", models.PositiveIntegerField(default=0, help_text="Of that job.")),
                (
                    "heartbeat_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now()),
                ),
                (
                    "job",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="workers",
                        to="jobs.job",
                    ),
                ),
            ],
            options={
                "ordering": ["host", "queue", "device", "pk"],
            },
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["state", "queue"], name="jobs_job_state_092962_idx"),
        ),
    ]
