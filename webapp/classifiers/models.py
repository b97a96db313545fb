"""Trained models, and the answers that they have given."""

import shutil
import uuid
from datetime import datetime, timedelta
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from django.db import models, transaction
from django.db.models import F, Q
from django.db.models.signals import post_delete, pre_delete
from django.dispatch import receiver
from django.urls import reverse
from django.utils import timezone
from PIL import Image

from classification.data.decoding import decode
from classification.files import home
from classification.model_file import SUFFIX, ModelInfo
from webapp.experiments.models import Owned
from webapp.jobs.models import State
from webapp.jobs.services import cancel

PATIENCE = timedelta(minutes=5)  # for a worker's answer; it may have to download weights first


def is_overdue(asked_at: datetime) -> bool:
    return timezone.now() - asked_at > PATIENCE


class TrainedModel(Owned):
    """A model file. It outlives its experiment and its data set, so it copies what it shows.

    The file never changes, so workers can keep it warm. A download gets the threshold written in.
    """

    name = models.CharField(max_length=200)
    created_at = models.DateTimeField(auto_now_add=True)
    folder_name = models.UUIDField(default=uuid.uuid4, unique=True, editable=False)
    size = models.PositiveBigIntegerField(default=0, help_text="Of the file, in bytes.")
    classes = models.JSONField(default=list)
    threshold = models.FloatField(
        null=True, blank=True, help_text="Less sure answers are marked for review."
    )
    good_classes = models.JSONField(default=list, blank=True)

    method = models.CharField(max_length=200, blank=True, help_text="Empty if it was imported.")
    data_name = models.CharField(max_length=300, blank=True)
    dataset = models.ForeignKey(
        "datasets.Dataset", models.SET_NULL, null=True, blank=True, related_name="+"
    )
    experiment = models.OneToOneField(
        "experiments.Experiment", models.SET_NULL, null=True, blank=True, related_name="model"
    )
    tested_by = models.ForeignKey(
        "experiments.Experiment", models.SET_NULL, null=True, blank=True, related_name="+"
    )
    score = models.JSONField(null=True, blank=True, help_text="What that experiment measured.")

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("classifiers:detail", args=[self.pk])

    @property
    def folder(self) -> Path:
        """It also holds the images that the model was asked about."""
        return home() / "models" / self.folder_name.hex

    @property
    def path(self) -> Path:
        return self.folder / f"model{SUFFIX}"

    @cached_property
    def info(self) -> ModelInfo:
        return ModelInfo.read(self.path)


class Batch(Owned):
    """Many images that one job classifies: uploaded ones, or a data set's."""

    name = models.CharField(max_length=300)
    created_at = models.DateTimeField(auto_now_add=True)
    model = models.ForeignKey(TrainedModel, models.CASCADE, related_name="batches")
    version = models.ForeignKey(
        "datasets.DatasetVersion", models.SET_NULL, null=True, blank=True, related_name="+"
    )
    job = models.OneToOneField("jobs.Job", models.SET_NULL, null=True, related_name="+")
    folder_name = models.UUIDField(default=uuid.uuid4, unique=True, editable=False)

    class Meta:
        ordering = ["-pk"]
        verbose_name_plural = "batches"

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("classifiers:batch", args=[self.pk])

    @property
    def is_done(self) -> bool:
        return self.job is not None and self.job.state == State.DONE

    @property
    def folder(self) -> Path:
        return self.model.folder / "batches" / self.folder_name.hex

    @property
    def stream_path(self) -> Path:
        """What was uploaded, until all of it has been classified."""
        return self.folder / "stream"

    @property
    def manifest_path(self) -> Path:
        return self.folder / "manifest.json"


class PredictionQuerySet(models.QuerySet["Prediction"]):
    def for_review(self) -> PredictionQuerySet:
        return self.filter(Q(unfamiliar=True) | Q(probability__lt=F("model__threshold")))


class Prediction(Owned):
    """One image, and a model's answer to it."""

    class State(models.TextChoices):
        WAITING = "waiting"
        TAKEN = "taken"  # by a worker
        ANSWERED = "answered"

    model = models.ForeignKey(TrainedModel, models.CASCADE, related_name="predictions")
    batch = models.ForeignKey(
        Batch, models.CASCADE, null=True, blank=True, related_name="predictions", db_index=False
    )
    position = models.PositiveIntegerField(default=0, help_text="In its batch.")
    created_at = models.DateTimeField(auto_now_add=True)
    state = models.CharField(max_length=10, choices=State, default=State.WAITING, db_index=True)

    name = models.TextField()
    file = models.CharField(max_length=200, blank=True, help_text="Relative to SIGHTBENCH_HOME.")
    tile = models.JSONField(null=True, blank=True)
    truth = models.TextField(blank=True, help_text="Its label in a batch, or a correction.")
    trained_on = models.BooleanField(default=False)

    label = models.TextField(blank=True)
    probability = models.FloatField(null=True, blank=True)
    ranking = models.JSONField(default=list, help_text="Classes and probabilities, by likelihood.")
    unfamiliar = models.BooleanField(default=False)
    similar = models.JSONField(default=list, help_text="Keys, names and labels of training images.")
    error = models.TextField(blank=True)
    seconds = models.FloatField(null=True, blank=True, help_text="The model's own time.")

    evidence = models.JSONField(null=True, blank=True)
    evidence_asked_at = models.DateTimeField(null=True, blank=True)

    objects = PredictionQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]
        constraints = [
            models.UniqueConstraint(fields=["batch", "position"], name="one_answer_a_file")
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("classifiers:prediction", args=[self.pk])

    @property
    def is_pending(self) -> bool:
        return self.state != self.State.ANSWERED

    @property
    def needs_review(self) -> bool:
        """By the model's threshold as it is now."""
        unsure = (self.probability or 0) < (self.model.threshold or 0)
        return bool(self.error) or self.unfamiliar or unsure

    @property
    def path(self) -> Path:
        return home() / self.file

    def image(self, side: int | None = None) -> Image.Image:
        """Raises InputError if the file is no image, or went with its data set."""
        return decode(self.path).crop(self.tile) if self.tile else decode(self.path, side=side)


@receiver(pre_delete, sender=Batch)
def _stop_batch(instance: Batch, **_: Any) -> None:
    if instance.job:
        cancel(instance.job)
    _remove_on_commit(instance.folder)


@receiver(post_delete, sender=TrainedModel)
def _remove_model(instance: TrainedModel, **_: Any) -> None:
    _remove_on_commit(instance.folder)


def _remove_on_commit(folder: Path) -> None:
    transaction.on_commit(partial(shutil.rmtree, folder, ignore_errors=True))
