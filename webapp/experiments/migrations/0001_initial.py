import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import webapp.experiments.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("datasets", "0001_initial"),
        ("jobs", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="FeatureConfig",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100, unique=True)),
                (
                    "features",
                    models.JSONField(validators=[webapp.experiments.models.check_features]),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Sweep",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("study", models.CharField(blank=True, max_length=50)),
                (
                    "tables",
                    models.JSONField(
                        blank=True, default=list, help_text="The study's chosen tables."
                    ),
                ),
                (
                    "benchmark",
                    models.CharField(
                        blank=True,
                        help_text="The paper's data set, if the study runs on one.",
                        max_length=50,
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="Experiment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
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
                        db_index=True,
                        default="queued",
                        max_length=10,
                    ),
                ),
                ("error", models.TextField(blank=True)),
                ("priority", models.PositiveIntegerField(default=0)),
                ("candidates", models.JSONField(default=list, editable=False)),
                ("stop_requested", models.BooleanField(default=False, editable=False)),
                ("uses", models.JSONField(default=list, editable=False)),
                ("setbacks", models.PositiveSmallIntegerField(default=0, editable=False)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("started_at", models.DateTimeField(editable=False, null=True)),
                ("finished_at", models.DateTimeField(editable=False, null=True)),
                ("name", models.CharField(max_length=200)),
                (
                    "data_name",
                    models.CharField(
                        help_text="The data set's name when submitted.", max_length=300
                    ),
                ),
                (
                    "data_key",
                    models.CharField(help_text="Equal for runs on the same images.", max_length=32),
                ),
                (
                    "classes",
                    models.JSONField(
                        blank=True, default=list, help_text="Empty means all of them."
                    ),
                ),
                ("split", models.CharField(max_length=40)),
                ("seed", models.PositiveIntegerField(default=0)),
                ("recipe", models.JSONField()),
                (
                    "method",
                    models.CharField(
                        help_text="What the recipe is called in tables.", max_length=200
                    ),
                ),
                (
                    "settings",
                    models.JSONField(
                        blank=True, default=dict, help_text="The values a sweep gave it."
                    ),
                ),
                (
                    "table",
                    models.CharField(blank=True, help_text="Its table in a study.", max_length=50),
                ),
                ("accuracy", models.FloatField(blank=True, null=True)),
                ("accuracy_low", models.FloatField(blank=True, null=True)),
                ("accuracy_high", models.FloatField(blank=True, null=True)),
                ("balanced_accuracy", models.FloatField(blank=True, null=True)),
                ("balanced_low", models.FloatField(blank=True, null=True)),
                ("balanced_high", models.FloatField(blank=True, null=True)),
                ("macro_f1", models.FloatField(blank=True, null=True)),
                ("top5_accuracy", models.FloatField(blank=True, null=True)),
                ("majority_accuracy", models.FloatField(blank=True, null=True)),
                ("unbalanced", models.BooleanField(default=False)),
                ("optimistic", models.BooleanField(default=False)),
                ("warnings", models.JSONField(blank=True, default=list)),
                ("n_train", models.PositiveIntegerField(blank=True, null=True)),
                ("n_test", models.PositiveIntegerField(blank=True, null=True)),
                ("n_features", models.PositiveIntegerField(blank=True, null=True)),
                ("training_seconds", models.FloatField(blank=True, null=True)),
                ("seconds_per_image", models.FloatField(blank=True, null=True)),
                ("device", models.CharField(blank=True, max_length=200)),
                (
                    "jobs",
                    models.ManyToManyField(
                        blank=True, editable=False, related_name="experiments", to="jobs.job"
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "refit_of",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="refits",
                        to="experiments.experiment",
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="experiments",
                        to="datasets.datasetversion",
                    ),
                ),
                (
                    "sweep",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="experiments",
                        to="experiments.sweep",
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
    ]
