"""Trained models, and the answers that they have given."""

import uuid
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import models, transaction
from django.db.models.signals import post_delete
from django.dispatch import receiver
from django.urls import reverse

from classification.files import home
from classification.model_file import SUFFIX, ModelInfo


class TrainedModel(models.Model):
    """A model file. It outlives its experiment and its data set, so it copies what it shows."""

    name = models.CharField(max_length=200)
    owner = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+"
    )
    created_at = models.DateTimeField(auto_now_add=True)
    file_id = models.UUIDField(default=uuid.uuid4, unique=True, editable=False)
    size = models.PositiveBigIntegerField(default=0, help_text="Of the file, in bytes.")
    classes = models.JSONField(default=list)
    method = models.CharField(max_length=200, blank=True, help_text="Empty for an imported model.")
    data_name = models.CharField(max_length=300, blank=True)
    dataset = models.ForeignKey(
        "datasets.Dataset", models.SET_NULL, null=True, blank=True, related_name="+"
    )
    experiment = models.OneToOneField(
        "experiments.Experiment", models.SET_NULL, null=True, blank=True, related_name="model"
    )

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("classifiers:detail", args=[self.pk])

    @property
    def path(self) -> Path:
        return home() / "models" / f"{self.file_id.hex}{SUFFIX}"

    @cached_property
    def info(self) -> ModelInfo:
        return ModelInfo.read(self.path)


@receiver(post_delete, sender=TrainedModel)
def _delete_model_file(instance: TrainedModel, **_: Any) -> None:
    transaction.on_commit(partial(instance.path.unlink, missing_ok=True))
