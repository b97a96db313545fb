"""Data sets and their immutable versions.

An edit never changes an image's row: it retires the row and adds another. So a version is just a
number, and costs only as many rows as its edit touched.
"""

from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import models
from django.db.models import Q, QuerySet
from django.urls import reverse

from classification.data.sample import Sample
from classification.files import home
from webapp.datasets.storage import relative_path, split_key

PARTS = [("train", "Train"), ("validation", "Validation"), ("test", "Test")]


class Dataset(models.Model):
    name = models.CharField(max_length=200)
    description = models.TextField(blank=True)
    owner = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="datasets"
    )
    tile = models.PositiveIntegerField("tile size", null=True, blank=True, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]
        verbose_name = "data set"

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("datasets:detail", args=[self.pk])

    @property
    def current(self) -> DatasetVersion:
        """The latest version. A data set is created together with its first."""
        return self.versions.latest("number")


class DatasetVersion(models.Model):
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    summary = models.TextField(help_text="What changed since the version before.")
    author = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+"
    )
    created_at = models.DateTimeField(auto_now_add=True)
    n_images = models.PositiveIntegerField("images", default=0)
    counts = models.JSONField(default=dict, help_text="The number of images in each class.")

    class Meta:
        ordering = ["dataset", "-number"]
        verbose_name = "data set version"
        constraints = [
            models.UniqueConstraint(fields=["dataset", "number"], name="one_version_a_number")
        ]

    def __str__(self) -> str:
        return f"{self.dataset} v{self.number}"

    def get_absolute_url(self) -> str:
        return f"{reverse('datasets:detail', args=[self.dataset_id])}?version={self.number}"

    @property
    def classes(self) -> list[str]:
        return sorted(self.counts)

    @property
    def images(self) -> QuerySet[Image]:
        present = Q(removed_in=None) | Q(removed_in__gt=self.number)
        return Image.objects.filter(present, dataset=self.dataset_id, added_in__lte=self.number)

    def samples(self) -> list[Sample]:
        """In the order in which the command line reads the same data."""
        rows = self.images.values_list("key", "label", "name", "group", "part", "twins")
        return [_sample(*row) for row in sorted(rows)]


class ImageFile(models.Model):
    """A stored file, which any number of images in any data sets may share."""

    digest = models.CharField(max_length=64, primary_key=True)
    size = models.PositiveBigIntegerField(help_text="In bytes.")
    thumbnail = models.BinaryField(help_text="What later imports compare to find its twins.")

    def __str__(self) -> str:
        return self.digest


class Image(models.Model):
    """One labelled image, or tile, over the run of versions in which it stayed the same."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="images", db_index=False)
    file = models.ForeignKey(ImageFile, models.DO_NOTHING, related_name="images")
    key = models.CharField(max_length=120, db_index=True, help_text="Identifies the pixels.")
    name = models.TextField()
    label = models.CharField(max_length=255)
    part = models.CharField(max_length=10, choices=PARTS, blank=True)
    group = models.TextField(blank=True, help_text="A group stays on one side of every split.")
    twins = models.CharField(
        max_length=64, blank=True, help_text="Shared by copies and repeat shots of one picture."
    )
    added_in = models.PositiveIntegerField(help_text="The first version that has it.")
    removed_in = models.PositiveIntegerField(null=True, help_text="The first version without it.")

    class Meta:
        indexes = [models.Index(fields=["dataset", "label", "id"], name="gallery_order")]

    def __str__(self) -> str:
        return self.name

    @property
    def file_name(self) -> str:
        return self.name.rpartition("/")[2]

    def sample(self) -> Sample:
        return _sample(self.key, self.label, self.name, self.group, self.part, self.twins)


class Upload(models.Model):
    """Images on their way in, and afterwards the report of their import."""

    name = models.CharField(max_length=200)
    owner = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="uploads"
    )
    dataset = models.ForeignKey(
        Dataset,
        models.CASCADE,
        null=True,
        related_name="uploads",
        help_text="Empty until the import is done, unless it adds to one.",
    )
    size = models.PositiveBigIntegerField(default=0, help_text="Bytes that the client sends.")
    folder = models.TextField(blank=True, help_text="A folder on the server to read instead.")
    is_demo = models.BooleanField(default=False)
    options = models.JSONField(default=dict)
    job = models.OneToOneField("jobs.Job", models.SET_NULL, null=True, related_name="upload")
    report = models.JSONField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("datasets:upload", args=[self.pk])

    @property
    def staging(self) -> Path:
        """Where its bytes wait for the import."""
        return home() / "uploads" / str(self.pk)

    @property
    def manifest_path(self) -> Path:
        return self.staging / "manifest.json"

    @property
    def stream_path(self) -> Path:
        return self.staging / "stream"

    @property
    def received(self) -> int:
        """In bytes."""
        return self.stream_path.stat().st_size if self.stream_path.exists() else 0


def _sample(key: str, label: str, name: str, group: str, part: Any, twins: str) -> Sample:
    digest, tile = split_key(key)
    return Sample(name, relative_path(digest), digest, label, group, part, tile, twins)
