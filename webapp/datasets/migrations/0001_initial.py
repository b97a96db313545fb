import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("jobs", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="ImageFile",
            fields=[
                ("digest", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("size", models.PositiveBigIntegerField(help_text="In bytes.")),
                (
                    "thumbnail",
                    models.BinaryField(help_text="What later imports compare to find its twins."),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Dataset",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                ("description", models.TextField(blank=True)),
                (
                    "tile",
                    models.PositiveIntegerField(
                        blank=True, editable=False, null=True, verbose_name="tile size"
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "owner",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="datasets",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name": "data set",
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                (
                    "size",
                    models.PositiveBigIntegerField(
                        default=0, help_text="Bytes that the client sends."
                    ),
                ),
                (
                    "folder",
                    models.TextField(
                        blank=True, help_text="A folder on the server to read instead."
                    ),
                ),
                ("is_demo", models.BooleanField(default=False)),
                ("options", models.JSONField(default=dict)),
                ("report", models.JSONField(null=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "dataset",
                    models.ForeignKey(
                        help_text="Empty until the import is done, unless it adds to one.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="uploads",
                        to="datasets.dataset",
                    ),
                ),
                (
                    "job",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="upload",
                        to="jobs.job",
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="uploads",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="DatasetVersion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("summary", models.TextField(help_text="What changed since the version before.")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("n_images", models.PositiveIntegerField(default=0, verbose_name="images")),
                (
                    "counts",
                    models.JSONField(default=dict, help_text="The number of images in each class."),
                ),
                (
                    "author",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="versions",
                        to="datasets.dataset",
                    ),
                ),
            ],
            options={
                "verbose_name": "data set version",
                "ordering": ["dataset", "-number"],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("dataset", "number"), name="one_version_a_number"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Image",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "key",
                    models.CharField(
                        db_index=True, help_text="Identifies the pixels.", max_length=120
                    ),
                ),
                ("name", models.TextField()),
                ("label", models.CharField(max_length=255)),
                (
                    "part",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("train", "Train"),
                            ("validation", "Validation"),
                            ("test", "Test"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "group",
                    models.TextField(
                        blank=True, help_text="A group stays on one side of every split."
                    ),
                ),
                (
                    "twins",
                    models.CharField(
                        blank=True,
                        help_text="Shared by copies and repeat shots of one picture.",
                        max_length=64,
                    ),
                ),
                (
                    "added_in",
                    models.PositiveIntegerField(help_text="The first version that has it."),
                ),
                (
                    "removed_in",
                    models.PositiveIntegerField(
                        help_text="The first version without it.", null=True
                    ),
                ),
                (
                    "dataset",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="images",
                        to="datasets.dataset",
                    ),
                ),
                (
                    "file",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="images",
                        to="datasets.imagefile",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["dataset", "label", "id"], name="gallery_order")],
            },
        ),
    ]
