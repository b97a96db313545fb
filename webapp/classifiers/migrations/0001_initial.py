import uuid

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("datasets", "0001_initial"),
        ("experiments", "0001_initial"),
        ("jobs", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="TrainedModel",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("folder_name", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                (
                    "size",
                    models.PositiveBigIntegerField(default=0, help_text="Of the file, in bytes."),
                ),
                ("classes", models.JSONField(default=list)),
                (
                    "threshold",
                    models.FloatField(
                        blank=True, help_text="Less sure answers are marked for review.", null=True
                    ),
                ),
                ("good_classes", models.JSONField(blank=True, default=list)),
                (
                    "method",
                    models.CharField(
                        blank=True, help_text="Empty if it was imported.", max_length=200
                    ),
                ),
                ("data_name", models.CharField(blank=True, max_length=300)),
                (
                    "score",
                    models.JSONField(
                        blank=True, help_text="What that experiment measured.", null=True
                    ),
                ),
                (
                    "dataset",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="datasets.dataset",
                    ),
                ),
                (
                    "experiment",
                    models.OneToOneField(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="model",
                        to="experiments.experiment",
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
                    "tested_by",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="experiments.experiment",
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="Batch",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=300)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("folder_name", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                (
                    "job",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="jobs.job",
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
                    "version",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="datasets.datasetversion",
                    ),
                ),
                (
                    "model",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="batches",
                        to="classifiers.trainedmodel",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "batches",
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="Prediction",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.PositiveIntegerField(default=0, help_text="In its batch.")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("taken", "Taken"),
                            ("answered", "Answered"),
                        ],
                        db_index=True,
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("name", models.TextField()),
                (
                    "file",
                    models.CharField(
                        blank=True, help_text="Relative to SIGHTBENCH_HOME.", max_length=200
                    ),
                ),
                ("tile", models.JSONField(blank=True, null=True)),
                (
                    "truth",
                    models.TextField(
                        blank=True, help_text="Its label in a batch, or a correction."
                    ),
                ),
                ("trained_on", models.BooleanField(default=False)),
                ("label", models.TextField(blank=True)),
                ("probability", models.FloatField(blank=True, null=True)),
                (
                    "ranking",
                    models.JSONField(
                        default=list, help_text="Classes and probabilities, by likelihood."
                    ),
                ),
                ("unfamiliar", models.BooleanField(default=False)),
                (
                    "similar",
                    models.JSONField(
                        default=list, help_text="Keys, names and labels of training images."
                    ),
                ),
                ("error", models.TextField(blank=True)),
                (
                    "seconds",
                    models.FloatField(blank=True, help_text="The model's own time.", null=True),
                ),
                ("evidence", models.JSONField(blank=True, null=True)),
                ("evidence_asked_at", models.DateTimeField(blank=True, null=True)),
                (
                    "batch",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="predictions",
                        to="classifiers.batch",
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
                    "model",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="predictions",
                        to="classifiers.trainedmodel",
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
                "constraints": [
                    models.UniqueConstraint(fields=("batch", "position"), name="one_answer_a_file")
                ],
            },
        ),
    ]
